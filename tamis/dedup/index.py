"""The index of the stored records: which rows hold each key, and how many hold each key and each N-gram.

The postings are sorted runs in one array. A batch adds a run and runs of like size are merged, so adding one record
and adding a million cost about the same for each.
"""

import math
from typing import NamedTuple

import numpy as np

from tamis.arrays import Array, Growing, Ints, in_slices, sort_on_two_cores
from tamis.dedup.corpus import Text
from tamis.dedup.keys import MOST_KEYS, Filing, Plan, file_rows
from tamis.dedup.reading import GRAM_BITS, Guide, blank_sheet
from tamis.kernels import kernel

_UNSPLIT = 1 << 15
"""Up to this many records every N-gram is a key. Beyond it a share is, so that the index stays small."""
_ROWS_AT_ONCE = 4096
_DATE_ROOM = 8
"""A date can be read as this many characters more than were stored."""


class Frequencies(NamedTuple):
    """How many live records hold each value, word and N-gram, by hash."""

    keys: Array
    grams: Array
    gram_weights: Array


class Runs(NamedTuple):
    postings: Array
    buckets: Array
    """For each run, where each bucket of keys begins in `postings`."""
    bounds: Array
    """For each run, its first place in `buckets`, the shift that takes a key to its bucket, and its first posting."""


class Index:
    """Holds the live rows below `size`. Once it is `outgrown`, build another."""

    def __init__(self, guide: Guide, passes: tuple[tuple[int, int], ...], expected: int) -> None:
        thinning = 4 ** max(0, math.ceil(math.log(max(expected, 1) / _UNSPLIT, 4)))
        self.guide = guide
        self.plan = Plan(np.array(passes, np.int64).reshape(-1, 2), thinning - 1)
        self.size = self.live = 0
        self._capacity: int = max(thinning * _UNSPLIT, 2 * expected)
        counts = np.zeros(max(1 << 22, 4 * thinning * _UNSPLIT), np.int32)
        self.frequencies = Frequencies(counts, np.zeros(1 << GRAM_BITS, np.int32), np.ones(1 << GRAM_BITS, np.float32))
        self._weighed_at = 0
        self._postings, self._buckets = Growing(np.int64), Growing(np.int64)
        self._bounds: list[tuple[int, int, int]] = []

    @property
    def runs(self) -> Runs:
        return Runs(self._postings.values, self._buckets.values, np.array(self._bounds, np.int64).reshape(-1, 3))

    def outgrown(self, rows: int) -> bool:
        return rows > self._capacity

    def extend(self, text: Text, alive: Array, partitions: Array) -> None:
        """File every live row that is not filed yet."""
        rows, self.size = self.size + np.flatnonzero(alive[self.size :]), len(alive)
        if not len(rows):
            return
        start = len(self._postings)
        for filing in in_slices(lambda part: self._file(text, rows[part], partitions), len(rows), _ROWS_AT_ONCE):
            self._count(filing, 1)
            self._postings.extend(filing.postings, share=min(1, _ROWS_AT_ONCE / len(rows)))
        self._close_run(start)
        self.live += len(rows)
        if self.live > 1.05 * self._weighed_at:
            self._weighed_at = self.live
            self.frequencies.gram_weights[:] = np.log1p(np.float32(self.live + 50) / (self.frequencies.grams + 1)) ** 2

    def forget(self, text: Text, rows: Ints, partitions: Array) -> None:
        """Take rows out of the counts. Their postings stay, and searches pass over them."""
        rows = rows[rows < self.size]
        self._count(self._file(text, rows, partitions), -1)
        self.live -= len(rows)

    def _file(self, text: Text, rows: Ints, partitions: Array) -> Filing:
        width = len(self.guide.fields)
        characters = (text.starts[rows + 1] - text.starts[rows]).sum() + len(rows) * width * _DATE_ROOM
        room = Filing(
            *(np.empty(size, np.int64) for size in (len(rows) * MOST_KEYS, len(rows) * (MOST_KEYS + width), characters))
        )
        used = file_rows(text, rows, partitions, self.guide, self.plan, blank_sheet(self.guide), room)
        return Filing(*(column[:size].copy() for column, size in zip(room, used, strict=True)))

    def _count(self, filing: Filing, step: int) -> None:
        _tally(self.frequencies.keys, filing.keys, step)
        _tally(self.frequencies.grams, filing.grams, step)

    def _close_run(self, start: int) -> None:
        end = len(self._postings)
        while self._bounds and start - self._bounds[-1][2] <= 4 * (end - start):
            first_bucket, _, start = self._bounds.pop()
            self._buckets.truncate(first_bucket)
        run = self._postings.values[start:]
        sort_on_two_cores(run)
        bits = (len(run) // 16).bit_length()
        self._bounds.append((len(self._buckets), 31 - bits, start))
        self._buckets.extend(np.append(start + run.searchsorted(np.arange(1 << bits) << (63 - bits)), end))


@kernel
def _tally(counts: Array, hashes: Array, step: int) -> None:
    for number in hashes:
        counts[number & (len(counts) - 1)] += step
