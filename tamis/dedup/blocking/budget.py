"""How hard to search: the least budget that finds nearly all the duplicates that a wide search of a sample found."""

import numpy as np

from tamis.arrays import Ints
from tamis.dedup.blocking.index import Index
from tamis.dedup.blocking.search import Budget, search

WIDE = Budget(postings=2000, candidates=14, floor=0.08, overlap=0.0)
LEANER = (
    Budget(postings=120, candidates=4, floor=0.2, overlap=0.55),
    Budget(postings=200, candidates=4, floor=0.2, overlap=0.45),
    Budget(postings=400, candidates=6, floor=0.15, overlap=0.35),
    Budget(postings=600, candidates=10, floor=0.12, overlap=0.2),
)
_ENOUGH_FOUND, _ENOUGH_FOUND_IF_LARGE, _ENOUGH_DUPLICATES, _TRIED = 0.99, 0.965, 60, 1000
_SMALL, _LARGE = 30_000, 200_000
"""Below the first, any budget is cheap. Above the second, a wide search is too dear whatever it finds."""


def least_budget(index: Index, left: Ints, right: Ints, has_binding_rule: bool) -> Budget:
    """`left` and `right` are the likely duplicates in the sample."""
    if has_binding_rule:  # A rule may join records that look nothing alike.
        return WIDE if index.live <= _LARGE else LEANER[1]._replace(overlap=0.0)
    if index.live > _SMALL and len(left) >= _ENOUGH_DUPLICATES:
        left, right = (end[:: 1 + len(end) // _TRIED].copy() for end in (left, right))
        for budget in LEANER:
            ends = (left, right), (right, left)
            found = [(search(index, ours, budget)[0] == theirs[:, None]).any(axis=1) for ours, theirs in ends]
            if np.any(found, axis=0).mean() >= (_ENOUGH_FOUND_IF_LARGE if index.live > _LARGE else _ENOUGH_FOUND):
                return budget
        return LEANER[-1] if index.live > _LARGE else WIDE
    return LEANER[1] if index.live > _LARGE else WIDE
