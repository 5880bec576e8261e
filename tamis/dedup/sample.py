"""The pairs that a model is learned from: a sample of the stored records with their candidates, and random pairs."""

from dataclasses import dataclass

import numpy as np

from tamis.arrays import Array, Bools, Floats, Ints, Steps
from tamis.dedup.blocking import SLICE, BlockingIndex
from tamis.dedup.candidates import Effort
from tamis.dedup.entities import distinct
from tamis.dedup.evidence import Evidence
from tamis.dedup.linking import pair_codes, pairs_of
from tamis.dedup.profile import spread

_RECORDS = 5000
_MOST_RECORDS, _WANTED_LOOKALIKES = 25_000, 400
"""Where duplicates are rare the sample grows, so that it holds enough of them to show how they differ."""
_RANDOM_PAIRS = 8000
_MOST_ANSWERS = 5000
_ROWS_IN_A_STEP, _PAIRS_IN_A_STEP = 2048, 2 * SLICE
WIDE = Effort(postings=1500, candidates=16, floor=0.15, overlap=0.0)
_BRISK = Effort(postings=400, candidates=6, floor=0.15, overlap=0.0)
_LOOKALIKE = Effort(postings=200, candidates=1, floor=0.25, overlap=0.7)


@dataclass(frozen=True)
class Sample:
    live: int
    records: int
    """How many of the live records were sampled."""
    left: Ints
    right: Ints
    shares: Floats
    """What each pair counts for: a half for each of its records that was sampled."""
    evidence: Evidence
    sources: Array
    random: Evidence
    answered: Ints
    """The places of the pairs that people have answered."""
    answers: Bools

    @property
    def has_sources(self) -> bool:
        return bool(self.sources[self.left].max(initial=-1) >= 0)


def _sample_size(store: BlockingIndex, live: Ints) -> int:
    if len(live) <= _RECORDS:
        return _RECORDS
    lookalikes = len(store.search(spread(live, _RECORDS), _LOOKALIKE)[0])
    return min(_MOST_RECORDS, max(_RECORDS, _RECORDS * _WANTED_LOOKALIKES // (lookalikes + 1)))


def draw(store: BlockingIndex, answered: Ints, answers: Bools) -> Steps[Sample]:
    """`answered` holds the codes of pairs. Their records' candidates are included, since those are their rivals."""
    live = np.flatnonzero(store.alive)
    kept = spread(np.arange(len(answered)), _MOST_ANSWERS)
    answered, answers, rows = answered[kept], answers[kept], spread(live, _sample_size(store, live))
    effort = WIDE if len(rows) <= _RECORDS else _BRISK
    askers, found = distinct(np.concatenate([rows, *pairs_of(answered)])), [answered]
    for start in range(0, len(askers), _ROWS_IN_A_STEP):
        yield
        found.append(pair_codes(*store.search(askers[start : start + _ROWS_IN_A_STEP], effort)[:2]))
    codes, compared = distinct(np.concatenate(found)), []
    left, right = pairs_of(codes)
    for start in range(0, max(1, len(codes)), _PAIRS_IN_A_STEP):
        yield
        compared.append(store.compare(*pairs_of(codes[start : start + _PAIRS_IN_A_STEP])))
    yield
    sources = store.sources  # Only now, as candidates may have arrived between the steps.
    one, other = live[
        np.random.default_rng(0).integers(len(live) or 1, size=(2, min(_RANDOM_PAIRS, len(live) ** 2 // 4)))
    ]
    one.sort()
    comparable = (one != other) & ((sources[one] < 0) | (sources[one] != sources[other]))
    return Sample(
        live=len(live),
        records=len(rows),
        left=left,
        right=right,
        shares=np.isin(left, rows) / 2 + np.isin(right, rows) / 2,
        evidence=Evidence.joined(compared),
        sources=sources,
        random=store.compare(one[comparable], other[comparable]),
        answered=np.searchsorted(codes, answered),
        answers=answers,
    )
