"""Find the few stored records that are worth comparing with a given one.

A search reads the groups of the record's keys from the rarest up until its budget is spent, keeps the rows that share
most, and drops those whose text is plainly unlike. The budget is what bounds the cost: a key that half the rows hold
costs no more than any other.
"""

import math
from typing import NamedTuple

import numpy as np

from tamis.arrays import Array, Bools, Ints, in_slices
from tamis.dedup.corpus import Text
from tamis.dedup.index import Index, Runs
from tamis.dedup.keys import MOST_KEYS, ROW_BITS, Plan, list_keys, posting
from tamis.dedup.reading import Guide, Sheet, blank_sheet, read
from tamis.kernels import inner, kernel

_BINDING_WEIGHT = 1e4
_ROWS_AT_ONCE = 1024
_GLANCE_BITS = 14
_PREFETCHED = 8


class Effort(NamedTuple):
    """How hard to look for each record."""

    postings: int
    candidates: int
    floor: float
    """The least share of the weight of a record's keys that a candidate must have in common with it."""
    overlap: float
    """The least share of the shorter record's trigrams that the other must have."""


class Scope(NamedTuple):
    """What limits a row's candidates."""

    text: Text
    alive: Bools
    partitions: Array
    sources: Array
    """Rows of one source are never candidates of each other. -1 is no source."""


class _Met(NamedTuple):
    """A hash table of the rows met in one search."""

    rows: Array
    """Each row plus one, or 0."""
    weights: Array
    used: Array


def search(index: Index, rows: Ints, own: Scope, stored: Scope, effort: Effort) -> tuple[Ints, Ints, int]:
    """Each row's candidates, as pairs, and for how many rows even the rarest group was too large to read.

    `own` describes the rows asked about: it is `stored`, or else holds records that are not stored.
    """
    filed = (index.guide, index.plan, index.frequencies.keys, index.runs, index.live)
    slots = 4 << effort.postings.bit_length()

    def search_slice(part: slice) -> tuple[Ints, Ints, int]:
        askers = rows[part]
        found = np.full((len(askers), effort.candidates), -1, np.int64)
        tally = _Met(np.zeros(slots, np.int32), np.zeros(slots, np.float32), np.empty(slots, np.int32))
        cut_short = _search(askers, own, stored, own is stored, *filed, effort, blank_sheet(index.guide), tally, found)
        if effort.overlap:
            _glance(own.text, askers, stored.text, found, effort.overlap, np.zeros(1 << _GLANCE_BITS, np.uint16))
        asker, place = np.nonzero(found >= 0)
        return askers[asker], found[asker, place], cut_short

    askers, candidates, cuts = zip(*in_slices(search_slice, len(rows), _ROWS_AT_ONCE), strict=True)
    return np.concatenate(askers), np.concatenate(candidates), sum(cuts)


@kernel
def _search(
    rows: Ints,
    own: Scope,
    stored: Scope,
    is_stored: bool,
    guide: Guide,
    plan: Plan,
    counts: Array,
    runs: Runs,
    live: int,
    effort: Effort,
    sheet: Sheet,
    tally: _Met,
    found: Array,
) -> int:
    keys, order = np.empty((2, MOST_KEYS), np.int64), np.empty(MOST_KEYS, np.int64)
    best = np.empty(effort.candidates, np.float64)
    cut_short = 0
    for asker in range(len(rows)):
        row, partition = rows[asker], own.partitions[rows[asker]]
        read(own.text, row, guide, sheet)
        room, met, own_weight = effort.postings, 0, 0.0
        count = _rarest_first(keys[0], list_keys(sheet, guide, plan, keys), counts, is_stored, order)
        for place in range(min(count, _PREFETCHED) if len(runs.bounds) else 0):
            keys[1, place] = _prefetch(runs, posting(keys[0, order[place] & ROW_BITS], partition, 0))
        for place in range(count):
            key, holders = keys[0, order[place] & ROW_BITS], order[place] >> 32
            # The counts are of all partitions together, so within one a common key may still be worth reading.
            if room <= 0 or (holders > 2 * room and met > 1 and partition == 0):
                break
            weight = math.log(1 + live / holders)
            own_weight += weight
            weight += _binding_weight(sheet, guide, key)
            for run in range(len(runs.bounds) - 1, -1, -1):
                low, high, cut = _group(runs, run, posting(key, partition, row if is_stored else ROW_BITS), room)
                cut_short += cut and place == 0 and room > 0
                room -= high - low
                met = _meet(runs.postings[low:high], weight, tally, met)
        best[:] = effort.floor * own_weight
        for slot in tally.used[:met]:
            other, weight = tally.rows[slot] - 1, tally.weights[slot]
            tally.rows[slot], tally.weights[slot] = 0, 0.0
            if weight > best[-1] and _may_match(own, row, stored, other) and not (is_stored and other == row):
                _rank(best, found[asker], weight, other)
    return cut_short


@inner
def _meet(postings: Array, weight: float, tally: _Met, met: int) -> int:
    mask = len(tally.rows) - 1
    for entry in postings:
        row = (entry & ROW_BITS) + 1
        slot = (row * 0x9E3779B1 >> 16) & mask
        while tally.rows[slot] != 0 and tally.rows[slot] != row:
            slot = (slot + 1) & mask
        tally.used[met] = slot
        met += tally.rows[slot] == 0
        tally.rows[slot] = row
        tally.weights[slot] += weight
    return met


@kernel
def _glance(ours: Text, rows: Ints, theirs: Text, found: Array, least: float, marks: Array) -> None:
    """Strike out the candidates that share too few trigrams. It costs a twentieth of a comparison."""
    for asker in range(len(rows)):
        own = ours.characters[ours.starts[rows[asker]] : ours.starts[rows[asker] + 1]]
        window = 0
        for character in own:
            window = _slide(window, character)
            marks[window] = asker + 1
        for place in range(found.shape[1]):
            row = found[asker, place]
            if row >= 0:
                other = theirs.characters[theirs.starts[row] : theirs.starts[row + 1]]
                window = shared = 0
                for character in other:
                    window = _slide(window, character)
                    shared += marks[window] == asker + 1
                if shared < least * min(len(own), len(other)):
                    found[asker, place] = -1


@inner
def _slide(window: int, character: int) -> int:
    """A hash of the last three characters."""
    return ((window << 5) ^ int(character)) & ((1 << _GLANCE_BITS) - 1)


@inner
def _prefetch(runs: Runs, wanted: int) -> int:
    """Touch a key's bucket in the largest run. With no branch to mispredict, several keys' cache misses overlap."""
    bucket = wanted >> 32 >> runs.bounds[0, 1]
    middle = (runs.buckets[bucket] + runs.buckets[bucket + 1]) >> 1
    return int(runs.postings[max(0, middle - 1)]) if len(runs.postings) else 0


@inner
def _first_from(postings: Array, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if postings[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def _group(runs: Runs, run: int, wanted: int, room: int) -> tuple[int, int, bool]:
    """The postings of a key in one run. Of too many, those nearest the row are taken, which chains the group up."""
    bucket = runs.bounds[run, 0] + (wanted >> 32 >> runs.bounds[run, 1])
    end = runs.buckets[bucket + 1]
    low = _first_from(runs.postings, runs.buckets[bucket], end, wanted & ~ROW_BITS)
    high = _first_from(runs.postings, low, end, wanted | ROW_BITS)
    if high - low <= room:
        return low, high, False
    low = max(low, min(_first_from(runs.postings, low, high, wanted) - room // 2, high - room))
    return low, low + room, True


@inner
def _may_match(own: Scope, row: int, stored: Scope, other: int) -> bool:
    return bool(stored.alive[other] and (own.sources[row] < 0 or own.sources[row] != stored.sources[other]))


@inner
def _rarest_first(keys: Array, count: int, counts: Array, is_stored: bool, order: Array) -> int:
    """Sort the keys that some other record holds, as `holders << 32 | place`. Returns how many there are."""
    for at in range(count):
        order[at] = (np.int64(counts[keys[at] & (len(counts) - 1)]) << 32) | at
    size = 0
    for at in range(count):
        entry = order[at]
        if entry >> 32 > is_stored:
            place = size
            while place and order[place - 1] > entry:
                order[place] = order[place - 1]
                place -= 1
            order[place] = entry
            size += 1
    return size


@inner
def _binding_weight(sheet: Sheet, guide: Guide, key: int) -> float:
    """A value that merges by rule must outrank everything else."""
    for slot in range(len(sheet.cells)):
        if guide.fields[slot].binding and sheet.cells[slot].hash == key:
            return _BINDING_WEIGHT
    return 0.0


@inner
def _rank(weights: Array, rows: Array, weight: float, row: int) -> None:
    place = len(weights) - 1
    while place and weights[place - 1] < weight:
        weights[place], rows[place] = weights[place - 1], rows[place - 1]
        place -= 1
    weights[place], rows[place] = weight, row
