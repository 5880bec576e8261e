"""The array code, judged by naive versions."""

import math
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from tamis.values import ValueSettings
from tamis.values.candidates.neighbours import Neighbours
from tamis.values.edits.parsing import Parser
from tamis.values.fit import language
from tamis.values.fit.odds import log_recurrence
from tests.values.cleaning import mistyped, towns


def test_every_centre_one_edit_away_is_found_without_comparing_all():
    read = Parser(ValueSettings()).read
    centres, spellings = [read(town) for town in towns(200)], [read(town) for town in mistyped(towns(200), 1)]
    ones, others, _ = Neighbours(centres).find(spellings, budget=0)
    pairs = ((one, other) for one in range(200) for other in range(200))
    near = {(one, other) for one, other in pairs if OSA.distance(spellings[one].text, centres[other].text) <= 1}
    assert len(near) >= 200
    assert near <= set(zip(ones.tolist(), others.tolist(), strict=True))


def naive_log_chance(text, spellings):
    def grams(text, order):
        padded = "^" * order + text + "$"
        return [(padded[at : at + order], padded[at + order]) for at in range(len(text) + 1)]

    chances = [1 / language.ALPHABET] * (len(text) + 1)
    for order in range(language.ORDER + 1):
        counts = Counter(gram for spelling in spellings for gram in grams(spelling, order))
        for at, gram in enumerate(grams(text, order)):
            alike = [count for (context, _), count in counts.items() if context == gram[0]]
            spare = language.DISCOUNT * len(alike) + language.OPENNESS
            chances[at] = (max(counts[gram] - language.DISCOUNT, 0) + spare * chances[at]) / (
                sum(alike) + language.OPENNESS
            )
    return sum(map(math.log, chances))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("abя ", max_size=8), min_size=1, max_size=5), st.text("abcя ", max_size=8))
def test_the_language_model_is_interpolated_absolute_discounting(spellings, text):
    assert math.isclose(language.Language(spellings).log_chance([text])[0], naive_log_chance(text, spellings))


def test_leaving_a_spelling_out_is_as_never_having_seen_it():
    others = ["bergen", "bremen", "berlin"]
    without = language.Language(["burgos", *others]).log_chance_without(np.array([0]))[0]
    # Not exactly: the spelling's other characters still count towards the shortest contexts.
    assert math.isclose(without, naive_log_chance("burgos", others), rel_tol=0.1)


def test_recurrence_is_the_negative_binomial():
    for expected, count in [(0.001, 1), (0.001, 9), (0.02, 3), (2.0, 1), (2.0, 40)]:
        shape = 30 * expected / 5
        exact = math.lgamma(shape + count) - math.lgamma(shape) - math.lgamma(count + 1) + count * math.log(5 / 35)
        found = log_recurrence(np.array([expected]), np.array([count]), np.array([5.0]), 30)[0]
        assert math.isclose(found, exact, abs_tol=0.1)
