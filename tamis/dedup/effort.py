"""How hard to search: the least effort that finds nearly all the duplicates that a wide search of the sample found."""

import numpy as np

from tamis.arrays import Bools
from tamis.dedup.blocking import BlockingIndex
from tamis.dedup.candidates import Effort
from tamis.dedup.entities import distinct
from tamis.dedup.linking import pair_codes
from tamis.dedup.sample import WIDE, Sample

_EFFORTS = (
    Effort(postings=200, candidates=4, floor=0.25, overlap=0.55),
    Effort(postings=200, candidates=4, floor=0.25, overlap=0.45),
    Effort(postings=400, candidates=6, floor=0.2, overlap=0.35),
    Effort(postings=600, candidates=10, floor=0.2, overlap=0.2),
)
_ENOUGH_FOUND, _ENOUGH_DUPLICATES = 0.985, 60
_SMALL, _LARGE = 3000, 200_000
"""Below the first, any effort is cheap. Above the second, a wide search is too dear whatever it finds."""


def least_effort(store: BlockingIndex, sample: Sample, likely: Bools) -> Effort:
    left, right = sample.left[likely], sample.right[likely]
    if store.settings.merge_if_same:  # A rule may join records that look nothing alike.
        return WIDE if sample.live <= _LARGE else _EFFORTS[1]._replace(overlap=0.0)
    if sample.live > _SMALL and len(left) >= _ENOUGH_DUPLICATES:
        tried = slice(None, None, 1 + len(left) // 1000)
        rows, wanted = distinct(np.concatenate([left[tried], right[tried]])), pair_codes(left[tried], right[tried])
        for effort in _EFFORTS:
            askers, candidates, _ = store.search(rows, effort)
            if np.isin(wanted, pair_codes(askers, candidates)).mean() >= _ENOUGH_FOUND:
                return effort
    return _EFFORTS[1] if sample.live > _LARGE else WIDE
