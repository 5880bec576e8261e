from collections import Counter
from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.dedup.pairs import pairs_of, pairs_within


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 4), max_size=14))
def test_pairs_within_lists_every_pair_of_each_small_group(groups):
    expected = {
        (a, b)
        for a, b in combinations(range(len(groups)), 2)
        if groups[a] == groups[b] and groups.count(groups[a]) <= 3
    }
    left, right = pairs_of(pairs_within(np.arange(len(groups)), np.array(groups, np.int64), 3))
    assert sorted(zip(left.tolist(), right.tolist(), strict=True)) == sorted(expected)


def test_in_a_larger_group_each_member_has_as_many_distinct_partners_inside_it():
    groups = np.repeat([0, 1], [90, 200])
    codes = pairs_within(np.arange(290), groups, largest=80, partners=5)
    left, right = pairs_of(np.unique(codes))
    assert (groups[left] == groups[right]).all()
    assert set(Counter([*left, *right]).values()) == {10}
