"""Each fast routine against a naive one."""

import random
from itertools import combinations
from statistics import mean

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from tamis.dedup import DedupSettings
from tamis.dedup.candidates import Effort
from tamis.dedup.edits import edits
from tamis.dedup.linking import AVERAGE_SHARE, Bond, Links, Rules, group, pairs_of, pairs_within
from tamis.dedup.profile import describe
from tests.dedup.tables import Engine, letters

short = st.text("abc", max_size=7)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(short, short)
def test_edits_is_the_edit_distance_with_swaps_up_to_three(left, right):
    assert edits(*(np.frombuffer(text.encode(), np.uint8) for text in (left, right))) == min(
        3, OSA.distance(left, right)
    )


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


def naive_group(links, sources, merge_at):
    groups = [{node} for node in range(len(sources))]
    for left, right, score, bond in sorted(links, key=lambda link: -link[2]):
        ours, theirs = (next(members for members in groups if node in members) for node in (left, right))
        if ours is theirs or score < merge_at or bond != Bond.SCORED:
            continue
        between = [link for link in links if len({link[0], link[1]} & ours) == len({link[0], link[1]} & theirs) == 1]
        scores = [link[2] for link in between] + [0] * (min(len(ours), len(theirs)) - len(between))
        repeated = {sources[node] for node in ours} & {sources[node] for node in theirs} - {-1}
        if (
            not repeated
            and all(link[3] == Bond.SCORED for link in between)
            and mean(scores) >= AVERAGE_SHARE * merge_at
        ):
            groups.remove(theirs)
            ours |= theirs
    return [next(min(members) for members in groups if node in members) for node in range(len(sources))]


@pytest.mark.parametrize("seed", range(40))
def test_grouping_is_average_link_with_vetoes(seed):
    rng = random.Random(seed)
    sources = [rng.choice([-1, -1, -1, 0, 1]) for _ in range(12)]
    bonds = rng.choices([Bond.SCORED, Bond.HELD, Bond.BARRED], [18, 1, 1], k=30)
    links = [
        (*pair, rng.random() ** 2, bond)
        for pair, bond in zip(rng.sample(list(combinations(range(12), 2)), 30), bonds, strict=True)
    ]
    left, right, scores, _ = map(np.array, zip(*links, strict=True))
    found = group(
        Links(left, right, scores, np.array(bonds, np.int8)), Rules(np.array(sources), np.zeros((12, 0), np.int64)), 0.5
    )
    assert letters(found) == letters(naive_group(links, sources, 0.5))


@pytest.mark.parametrize("seed", range(3))
def test_the_index_finds_exactly_the_live_rows_that_share_a_word(seed):
    """Words of three letters have no N-gram keys, and the budget is never reached, so nothing else may be found."""
    rng, words = random.Random(seed), [f"q{a}{b}" for a in "bcdfghjk" for b in "bcdfghjk"]
    engine, stored = Engine(), {}
    for _ in range(25):
        batch = [rng.choice(words) for _ in range(rng.choice([1, 2, 15]))]
        stored |= dict(zip(engine.add(pl.DataFrame({"word": batch})).tolist(), batch, strict=True))
        engine._store.prepare(describe(engine._store.corpus, np.array([0]), DedupSettings()))
        if len(stored) > 5:
            del stored[gone := rng.choice(list(stored))]
            engine.delete(np.array([gone]))
    left, right, cut_short = engine._store.search(np.array(list(stored)), Effort(1000, 50, 0.0, 0.0))
    expected = {(a, b) for a in stored for b in stored if a != b and stored[a] == stored[b]}
    assert (set(zip(left.tolist(), right.tolist(), strict=True)), cut_short) == (expected, 0)
