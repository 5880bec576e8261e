import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.text.normalise import fold, words
from tamis.text.relevance import relevance


def naive_relevance(left, right, longest):
    terms = []
    for n in range(1, min(longest, max(len(left), len(right))) + 1):
        ours, theirs = ([text[at : at + n] for at in range(len(text) - n + 1)] for text in (left, right))
        terms.append((sum(gram in right for gram in ours) + sum(gram in left for gram in theirs)) / len(ours + theirs))
    return sum(terms) / len(terms) if terms else 1.0


@pytest.mark.parametrize(("longest", "expected"), [(1, 0.75), (2, (0.75 + 0.4) / 2), (4, 0.2875)])
def test_the_papers_example(longest, expected):
    assert relevance("Привет", "Превед", longest) == pytest.approx(expected)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("abя ", max_size=12), st.text("abя ", max_size=12), st.integers(1, 5))
def test_relevance_is_the_papers_formula(left, right, longest):
    assert relevance(left, right, longest) == pytest.approx(naive_relevance(left, right, longest))


@pytest.mark.parametrize("text", ["москва", "αθηνα", "東京", "서울", "القاهرة", "दिल्ली", "กรุงเทพ"])
def test_folding_keeps_every_script(text):
    assert words(text.upper()) == [text]


def test_folding_drops_case_accents_ligatures_and_width():
    assert fold("ＳØRENSEN Straße Cafe\u0301 Œuvre") == "sorensen strasse cafe oeuvre"
