from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from tamis.text.eduk import distance, word_distance
from tamis.text.keyboard import FAR, Keyboard

QWERTY = Keyboard(["qwerty"])
WORDS = st.text("qwasdp", max_size=6)


@pytest.mark.parametrize(
    ("layout", "key", "touching"),
    [("qwerty", "s", "weadzx"), ("qwertz", "a", "qwsy"), ("azerty", "s", "zeqdwx"), ("jcuken", "ы", "цуфвяч")],
)
def test_a_key_is_one_step_from_exactly_those_that_touch_it(layout, key, touching):
    letters = "abcdefghijklmnopqrstuvwxyzабвгдежзийклмнопрстуфхцчшщъыьэюя"
    assert {letter for letter in letters if Keyboard([layout]).steps(key, letter) == 1} == set(touching)


def test_the_closest_of_several_layouts_counts_and_keys_of_none_are_far():
    assert QWERTY.steps("t", "z") > Keyboard(["qwerty", "qwertz"]).steps("t", "z") == 1
    assert QWERTY.steps("a", "ф") == FAR


def test_the_papers_misspelling_is_a_missing_letter_and_a_neighbouring_key():
    assert distance("Calos Rodrigues", "Carlos Rodriguez", QWERTY) == 2


def test_the_same_words_in_another_order_are_one_apart_and_only_equal_strings_are_none():
    assert distance("García, Julio", "Julio García", QWERTY) == 1
    assert distance("Julio García", "Julio García", QWERTY) == 0
    assert distance("Julio  García", "Julio García", QWERTY) == 1


def test_the_papers_embedded_title_is_nearest_to_its_bearer():
    names = ["Julio García", "Carlos Rodríguez", "Juan González"]
    assert min(names, key=lambda name: distance("Licenciado Carlos Rodríguez", name, QWERTY)) == "Carlos Rodríguez"


def test_the_papers_ambiguous_initial_is_about_as_near_to_each_of_its_names():
    near = [distance("J. González", f"{name} González", QWERTY) for name in ("Juan", "Jorge", "Julio")]
    assert max(near) - min(near) <= 1
    assert max(near) < distance("J. González", "Julio García", QWERTY)


@settings(derandomize=True, deadline=None)
@given(WORDS, WORDS)
def test_word_distance_follows_its_recurrence(first, second):
    @cache
    def naive(s, t):
        if not s or not t:
            return len(s + t)
        costs = [naive(s[1:], t) + 1, naive(s, t[1:]) + 1, naive(s[1:], t[1:]) + QWERTY.steps(s[0], t[0])]
        if len(s) > 1 and s[:2] == t[:2][::-1]:
            costs.append(naive(s[2:], t[2:]) + 1)
        return min(costs)

    assert word_distance(first, second, QWERTY) == naive(first, second) >= OSA.distance(first, second)


@settings(derandomize=True, deadline=None)
@given(st.text("as ,", max_size=8), st.text("as ,", max_size=8))
def test_distance_is_symmetric_and_zero_only_for_equals(first, second):
    assert distance(first, second, QWERTY) == distance(second, first, QWERTY)
    assert (distance(first, second, QWERTY) == 0) == (first == second)
