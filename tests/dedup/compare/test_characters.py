"""Each fast measure against RapidFuzz."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, Indel

from tamis.dedup.compare.characters import in_order, number_in
from tamis.dedup.compare.edits import edits
from tamis.kernels import kernel

short = st.text("abc", max_size=7)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(short, short)
def test_edits_is_the_edit_distance_with_swaps_up_to_three(left, right):
    assert edits(*(np.frombuffer(text.encode(), np.uint8) for text in (left, right))) == min(
        3, OSA.distance(left, right)
    )


def characters(text):
    return np.frombuffer(text.encode("utf-16-le"), np.uint16)


@kernel
def compiled_in_order(left, right, places):
    return in_order(left, right, places)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("abcd", min_size=1, max_size=63), st.text("abcd", min_size=1, max_size=63))
def test_in_order_is_the_longest_common_subsequence(left, right):
    places = np.zeros(256, np.uint64)
    assert compiled_in_order(characters(left), characters(right), places) == pytest.approx(
        Indel.normalized_similarity(left, right)
    )
    assert not places.any()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.decimals(-(10**6), 10**6, places=3))
def test_number_in_reads_a_decimal(number):
    assert number_in(characters(f"{number:f}").astype(int)) == pytest.approx(float(number))
