"""What the user says outranks what is learned."""

import pytest
from pydantic import ValidationError

from tamis.values import ValueDecision, ValueModel, ValueSettings, reduce
from tests.values.cleaning import clean, column, corrections, learn, summarize

INITIAL = {"Ingrid Solheim": 12, "Ivar Solheim": 10, "I. Solheim": 1}
TYPO = {"Trondheim": 30, "Trondhiem": 1}


def yes(value, proposal):
    return ValueDecision("value", value, proposal, accepted=True)


def no(value, proposal):
    return ValueDecision("value", value, proposal, accepted=False)


def test_a_known_value_draws_its_variants_even_if_it_is_rarer_or_never_seen():
    known = {"value": ["Aberystwyth", "Llandudno"]}
    counts = {"Aberystwith": 10, "Aberystwyth": 1, "LLANDUDNO": 5, "Llandundo": 1, "Cardiff": 3}
    assert clean(counts, known=known) == {
        "Aberystwith": "Aberystwyth",
        "LLANDUDNO": "Llandudno",
        "Llandundo": "Llandudno",
    }


def test_a_short_right_value_missing_from_the_list_is_asked_about_rather_than_changed():
    model = learn(column({"Gambia": 9, "Zambia": 2}), known={"value": ["Zambia"]})
    assert corrections(model, column({"Gambia": 1})) == {}
    assert [question.value for question in model.questions] == ["Gambia"]


def test_known_and_protected_values_never_change():
    assert clean(TYPO, known={"value": ["Trondhiem", "Trondheim"]}) == {}
    assert clean(TYPO, protected={"value": ["Trondhiem"]}) == {}
    assert corrections(learn(column(TYPO), protected={"value": ["Trondhem"]}), column({"Trondhem": 1})) == {}


def test_the_users_own_titles_and_abbreviations_are_understood():
    counts = {"Ingrid Solheim": 5, "Overlege Ingrid Solheim": 2, "New York City": 5, "NYC": 2, "N.Y.C.": 1}
    assert clean(counts) == {"N.Y.C.": "NYC"}
    assert clean(counts, titles=["Overlege"], abbreviations={"NYC": "New York City"}) == {
        "Overlege Ingrid Solheim": "Ingrid Solheim",
        "NYC": "New York City",
        "N.Y.C.": "New York City",
    }


def test_the_layout_says_which_keys_are_neighbours():
    fields = column({"Strasbourg": 200, "Szrasbourg": 1})
    assert learn(fields, layouts=["qwertz"]).apply(fields)["why"].to_list() == ["a neighbouring key"]
    assert learn(fields, layouts=["qwerty"]).apply(fields)["why"].to_list() == ["a wrong letter"]


def test_an_accepted_answer_holds_and_is_not_asked_again():
    model = learn(column(INITIAL), [yes("I. Solheim", "Ivar Solheim")])
    assert corrections(model, column(INITIAL)) == {"I. Solheim": "Ivar Solheim"}
    assert model.questions == []


def test_after_a_refusal_the_next_candidate_is_asked_about_but_never_applied():
    model = learn(column(INITIAL), [no("I. Solheim", "Ingrid Solheim")])
    assert corrections(model, column(INITIAL)) == {}
    assert [question.candidates for question in model.questions] == [[("Ivar Solheim", 10)]]


def test_a_refusal_undoes_a_correction_even_before_the_value_is_seen():
    assert clean(TYPO, [no("Trondhiem", "Trondheim")]) == {}
    assert corrections(learn(column({"Trondheim": 30}), [no("Trondhiem", "Trondheim")]), column(TYPO)) == {}


def test_a_deleted_value_leaves_the_model_and_its_answer_holds_when_it_comes_back():
    gone = column({"Trondhiem": 1, "Nidaors": 1, "Trondhem": 1})
    decisions = [no("Trondhiem", "Trondheim"), yes("Nidaors", "Nidaros"), yes("Trondhem", "Trondheim")]
    summary = summarize(column({"Trondheim": 300}).vstack(gone))
    summary.retract(gone)
    published = reduce(summary, ValueSettings(), decisions).to_json()
    assert [value for value in (*gone["value"], "Nidaros") if value in str(published)] == []
    assert corrections(ValueModel.from_json(published), gone) == {"Nidaors": "Nidaros", "Trondhem": "Trondheim"}


def test_a_refusal_holds_against_a_correction_by_way_of_another():
    decisions = [no("Trondhiem", "Nidaros"), yes("Trondheim", "Nidaros")]
    assert clean(TYPO, decisions) == {"Trondheim": "Nidaros"}


def test_variants_follow_their_centre_to_a_spelling_that_a_person_typed():
    assert clean(TYPO, [yes("Trondheim", "Nidaros")]) == {"Trondheim": "Nidaros", "Trondhiem": "Nidaros"}


def test_of_answers_that_disagree_the_later_holds():
    there, back = yes("Trondhiem", "Trondheim"), yes("Trondheim", "Trondhiem")
    assert clean(TYPO, [there, back]) == {"Trondheim": "Trondhiem"}
    assert clean(TYPO, [back, there]) == {"Trondhiem": "Trondheim"}
    assert clean(TYPO, [there, no("Trondhiem", "Trondheim")]) == {}
    assert clean(TYPO, [there, yes("Trondhiem", "Trondhiem")]) == {}


def test_an_answer_holds_in_a_field_that_is_otherwise_left_alone():
    assert clean({"ZQ-1": 3, "ZQ1": 1}, [yes("ZQ1", "ZQ-1")]) == {"ZQ1": "ZQ-1"}


@pytest.mark.parametrize("distance", ["learned", "eduk"])
def test_given_k_every_value_joins_one_of_k_centres_but_numbers_and_ambiguities_stay(distance):
    counts = {"Carlos Rodríguez": 4, "Juan González": 4, "Jorge González": 4, "J. González": 1, "Room 7": 1}
    variants = {"Calos Rodrigues": 2, "Licenciado Carlos Rodríguez": 1, "Rodríguez, Carlos": 1, "Karl Rodrigo": 1}
    fields = column(counts | variants)
    model = learn(fields, clusters={"value": 3}, distance=distance)
    assert corrections(model, fields) == dict.fromkeys(variants, "Carlos Rodríguez")
    assert [question.value for question in model.questions] == ["J. González"]


@pytest.mark.parametrize("settings", [{"distance": "eduk"}, {"review_at": 0.99}, {"layouts": ["dvorak"]}])
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(ValidationError):
        ValueSettings(**settings)
