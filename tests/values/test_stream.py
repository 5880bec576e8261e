"""Summaries and models as a stream uses them: in parts, over time and through JSON."""

import orjson
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.values import ValueSettings, ValueSummary, corrected, reduce
from tests.values.cleaning import column, corrections, drawn, learn, mistyped, summarize, towns

DEFAULTS = ValueSettings()


def sent(thing):
    return type(thing).from_json(orjson.loads(orjson.dumps(thing.to_json())))


def retraction(fields, **settings):
    delta = ValueSummary(ValueSettings(**settings))
    delta.retract(fields)
    return sent(delta)


def test_four_mappers_learn_the_model_of_one_whatever_the_order_of_rows_and_fields():
    right = drawn(towns(100), 2_000)
    fields = pl.DataFrame({"town": mistyped(right, 0.05), "county": [town[:4] + "shire" for town in right]})
    merged = ValueSummary(DEFAULTS)
    for mapper in range(4):
        merged.merge(sent(summarize(fields.reverse().gather_every(4, mapper).select("county", "town"))))
    assert reduce(merged, DEFAULTS).to_json() == learn(fields).to_json()


def test_a_model_is_the_same_after_json():
    fields = column({"Ingrid Solheim": 30, "Ivar Solheim": 30, "I. Solheim": 1, "Ingrid Solhiem": 1})
    model = learn(fields, titles=["Overlege"])
    later = column({"Overlege Ivar Solheim": 1, "Ingrid Solhiem": 1})
    assert sent(model).to_json() == model.to_json()
    assert sent(model).questions == model.questions != []
    assert corrections(sent(model), later) == {
        "Overlege Ivar Solheim": "Ivar Solheim",
        "Ingrid Solhiem": "Ingrid Solheim",
    }


@pytest.mark.parametrize("share", [0, 0.05])
def test_unseen_typos_are_corrected_on_arrival_and_unseen_right_values_are_not(share):
    names = towns(600)
    model = sent(learn(pl.DataFrame({"town": mistyped(drawn(names[:100], 4_000), share)})))
    right = drawn(names[:100], 300, seed=1)
    arriving = pl.DataFrame({"town": mistyped(right, 1, seed=1) + names[100:]})
    after = corrected(arriving, model.apply(arriving))["town"].to_list()
    assert sum(one == other for one, other in zip(after, right, strict=False)) >= 0.85 * len(right)
    assert after[len(right) :] == names[100:]


def test_a_centre_changes_as_counts_grow():
    summary = summarize(column({"NARVIK": 3, "Narvik": 1}))
    both = column({"NARVIK": 1, "Narvik": 1})
    assert corrections(reduce(summary, DEFAULTS), both) == {"Narvik": "NARVIK"}
    summary.add(column({"Narvik": 9}))
    assert corrections(reduce(summary, DEFAULTS), both) == {"NARVIK": "Narvik"}


def test_twenty_updates_of_one_record_count_once():
    summary = summarize(column({"Narvik": 5, "NARVIK": 1}))
    for _ in range(20):
        summary.merge(retraction(column({"NARVIK": 1})))
        summary.merge(summarize(column({"NARVIK": 1})))
    assert summary.spellings["value"].live() == {"Narvik": 5, "NARVIK": 1}


@pytest.mark.parametrize("records", [50, 6_000])
def test_a_deleted_record_leaves_no_trace_even_if_the_summary_had_dropped_it(records):
    names = towns(records)
    fields = pl.DataFrame({"name": names, "email": [f"{name}@example.org" for name in names]})
    summary = summarize(fields, spellings=100)
    summary.merge(retraction(fields[1:], spellings=100))
    text = orjson.dumps([summary.to_json(), reduce(summary, DEFAULTS).to_json()]).decode()
    assert [name for name in names[1:] if f'"{name}"' in text or f'"{name}@' in text] == []


def test_endless_distinct_values_stay_bounded_and_do_not_crowd_out_a_late_centre():
    summary, endless = ValueSummary(ValueSettings(spellings=500)), towns(12_000)
    for start in range(0, len(endless), 200):
        late = ["Kristiansand"] * 5 * (start > 6_000)
        summary.merge(summarize(pl.DataFrame({"name": endless[start : start + 200] + late}).with_columns(copy="name")))
        assert len(summary.spellings["name"].counts) <= 750
        assert len(summary.sample.counts) <= 750
    model = reduce(summary, DEFAULTS)
    assert len(model.fields["name"].centres) <= 750
    assert corrections(model, pl.DataFrame({"name": ["Kristiansnad", *endless]})) == {"Kristiansnad": "Kristiansand"}


def test_a_mostly_unique_field_is_studied_in_part_and_its_common_values_still_draw_their_typos(monkeypatch):
    monkeypatch.setattr("tamis.values.reducer.OPEN_SPELLINGS", 100)
    fields = column(dict.fromkeys(towns(2_000), 1) | {"Kristiansand": 200, "Kristiansnad": 1, "KRISTIANSAND": 1})
    model = learn(fields)
    assert len(model.fields["value"].centres) <= 100
    assert corrections(model, fields) == {"Kristiansnad": "Kristiansand", "KRISTIANSAND": "Kristiansand"}


def test_a_long_batch_is_counted_as_its_parts_are():
    values = [*mistyped(drawn(towns(50), 6_000), 0.1), None, "", "7", "N/A", "a@example.org", "Łódź 3", "x" * 300]
    fields, parts = pl.DataFrame({"value": values}), ValueSummary(DEFAULTS)
    for part in fields.iter_slices(1_000):
        parts.add(part)
    assert summarize(fields).to_json() == parts.to_json()


def test_wide_records_and_long_fields_cost_little_room():
    base = column({"Trondheim": 30, "Trondhiem": 1})
    fields = base.select(
        *(pl.col("value").alias(f"field{number}") for number in range(200)), note=pl.lit("word " * 2_000)
    )
    summary = summarize(fields)
    assert len(orjson.dumps(summary.to_json())) < 50_000
    assert reduce(summary, DEFAULTS).apply(fields).height == 200


def test_fields_may_come_and_go_and_the_input_is_not_changed():
    model = learn(column({"Trondheim": 30}))
    fields = pl.DataFrame({"other": ["Trondhiem", "x"], "value": [None, "Trondhiem"]})
    assert corrected(fields, model.apply(fields)).rows() == [("Trondhiem", None), ("x", "Trondheim")]
    assert fields["value"].to_list() == [None, "Trondhiem"]
    assert model.apply(fields.select("other")).is_empty()
    assert model.apply(fields.clear()).is_empty()
    assert reduce(ValueSummary(DEFAULTS), DEFAULTS).apply(fields).schema == model.apply(fields).schema


PIECES = [
    "Dr",
    "St",
    "anna",
    "Anna",
    "Berg",
    "Breg",
    "B.V.",
    "WA",
    "A.",
    "é",
    "ß",
    "²",
    "東京",
    "7",
    "-",
    "+",
    ",",
    " ",
    " ",
    "\0",
    "ﾞ",
    "\u0301",
]
VALUES = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.dictionaries(VALUES, st.sampled_from([1, 1, 2, 30]), min_size=1, max_size=8),
    st.lists(VALUES, max_size=4),
    st.sampled_from([None, 2]),
)
def test_on_any_text_a_correction_is_final_keeps_the_digits_and_gives_a_seen_spelling(counts, unseen, k):
    model = learn(column(counts), fields=["value"], clusters={"value": k} if k else {})
    found = corrections(model, pl.DataFrame({"value": [*counts, *unseen]}))
    assert set(found.values()) <= {value.strip() for value in (*counts, *unseen)} - found.keys()
    assert all(value.count("7") == centre.count("7") for value, centre in found.items())
