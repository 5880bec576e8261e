"""Find the few stored records that are worth comparing with a given one.

Every record is filed under its values, its words, its groups (the values of two fields together) and its N-grams.
A search reads the record's keys from the rarest up until its budget is spent, and keeps the rows that share most.
The budget is what bounds the cost: a key that half the rows hold costs no more than any other.

The postings are sorted runs of `key << 32 | row`. A batch adds a run, and runs of like size are merged.
"""

import math
from typing import NamedTuple

import numpy as np

from tamis.arrays import Array, Bools, Growing, Ints, in_slices, inner, kernel
from tamis.dedup.corpus import Text
from tamis.dedup.hashing import hash_span, mix
from tamis.dedup.kinds import Kind
from tamis.dedup.reading import GRAM_BITS, Guide, Sheet, blank_sheet, read

KEY_GRAM = 4
MOST_KEYS = 256
_ROW = (1 << 32) - 1
_BINDING_WEIGHT = 1e4
_UNSPLIT = 1 << 15
"""Up to this many records every N-gram is a key. Beyond it a fixed share is, so that the index stays small."""


class Effort(NamedTuple):
    """How hard to look for each record."""

    postings: int
    candidates: int
    floor: float
    """The least share of a record's own weight that a candidate must have in common with it."""


class Frequencies(NamedTuple):
    """How many live records hold each value, word and N-gram, by hash."""

    keys: Array
    grams: Array
    gram_weights: Array


class Scope(NamedTuple):
    """What limits a row's candidates."""

    alive: Bools
    partitions: Array
    sources: Array
    """Rows of one source are never candidates of each other. -1 is no source."""


class _Plan(NamedTuple):
    passes: Array
    gram_mask: int


class _Runs(NamedTuple):
    postings: Array
    buckets: Array
    """For each run, where each bucket of keys begins in `postings`."""
    bounds: Array
    """For each run, its first place in `buckets` and the shift that takes a key to its bucket."""


class Index:
    """Holds rows 0 to `size`. Once it is `outgrown`, build another."""

    def __init__(self, guide: Guide, passes: tuple[tuple[int, int], ...], expected: int) -> None:
        self.guide = guide
        self.size = self.live = 0
        self._capacity = max(_UNSPLIT, 4 ** math.ceil(math.log(max(expected, 1) / _UNSPLIT, 4)) * _UNSPLIT)
        self._plan = _Plan(np.array(passes, np.int64).reshape(-1, 2), self._capacity // _UNSPLIT - 1)
        counts = np.zeros(max(1 << 22, 4 * self._capacity), np.int32)
        self.frequencies = Frequencies(counts, np.zeros(1 << GRAM_BITS, np.int32), np.ones(1 << GRAM_BITS, np.float32))
        self._weighed = 0
        self._postings, self._buckets = Growing(np.int64), Growing(np.int64)
        self._runs: list[tuple[int, int, int]] = []

    def outgrown(self, rows: int) -> bool:
        return rows > self._capacity

    def extend(self, text: Text, scope: Scope) -> None:
        """File every live row that is not filed yet."""
        rows = self.size + np.flatnonzero(scope.alive[self.size :])
        self.size = len(scope.alive)
        if len(rows):
            start = len(self._postings)
            for at in range(0, len(rows), 4096):
                self._postings.extend(self._count(text, rows[at : at + 4096], scope, 1))
            self._close_run(start)
        if self.live > 1.05 * self._weighed:
            self._weighed = self.live
            self.frequencies.gram_weights[:] = np.log1p(np.float32(self.live + 50) / (self.frequencies.grams + 1)) ** 2

    def forget(self, text: Text, rows: Ints, scope: Scope) -> None:
        self._count(text, rows[rows < self.size], scope, -1)

    def search(self, text: Text, rows: Ints, own: Scope, stored: Scope, effort: Effort) -> tuple[Ints, Ints, int]:
        """Each row's candidates, as pairs, and for how many rows even the rarest group was too large to read.

        `text` and `own` describe the rows asked about: they are the stored ones, or records that are not stored.
        """
        runs = _Runs(self._postings.values, self._buckets.values, np.array(self._runs, np.int64).reshape(-1, 3))

        def search_slice(part: slice) -> tuple[Array, int]:
            found = np.full((len(rows[part]), effort.candidates), -1, np.int64)
            index = (self.guide, self._plan, self.frequencies.keys, runs, self.live)
            return found, _search(
                text, rows[part], own, stored, own is stored, *index, effort, blank_sheet(self.guide), found
            )

        results = list(in_slices(search_slice, len(rows), 2048))
        found = np.concatenate([found for found, _ in results])
        asker, place = np.nonzero(found >= 0)
        return rows[asker], found[asker, place], sum(cut for _, cut in results)

    def values(self, text: Text, rows: Ints, chosen: Bools) -> Array:
        hashes = np.empty((len(rows), len(self.guide.fields)), np.int64)
        _hash_values(text, rows, self.guide, blank_sheet(self.guide), hashes)
        return np.ascontiguousarray(hashes[:, chosen])

    def _count(self, text: Text, rows: Ints, scope: Scope, step: int) -> Array:
        self.live += step * len(rows)
        postings = np.empty(len(rows) * MOST_KEYS, np.int64)
        sheet = blank_sheet(self.guide)
        return postings[: _file(text, rows, scope, self.guide, self._plan, self.frequencies, step, sheet, postings)]

    def _close_run(self, start: int) -> None:
        end = len(self._postings)
        while self._runs and start - self._runs[-1][2] <= 4 * (end - start):
            first_bucket, _, start = self._runs.pop()
            self._buckets.truncate(first_bucket)
        run = self._postings.values[start:]
        run.sort()
        bits = (len(run) // 16).bit_length()
        self._runs.append((len(self._buckets), 31 - bits, start))
        self._buckets.extend(np.append(start + run.searchsorted(np.arange(1 << bits) << (63 - bits)), end))


@kernel
def _hash_values(text: Text, rows: Ints, guide: Guide, sheet: Sheet, hashes: Array) -> None:
    for at in range(len(rows)):
        read(text, rows[at], guide, sheet)
        for slot in range(len(sheet.cells)):
            hashes[at, slot] = sheet.cells[slot].hash


@inner
def _list_keys(sheet: Sheet, guide: Guide, plan: _Plan, keys: Array) -> int:
    """The record's distinct keys, values first, as many as fit. `keys[1]` is a filter that spots the repeats."""
    count = 0
    keys[1, :] = 0
    for cell in sheet.cells:
        if cell.last > cell.first:
            count = _add_key(keys, count, cell.hash)
    for at in range(len(plan.passes)):
        first, second = sheet.cells[plan.passes[at, 0]], sheet.cells[plan.passes[at, 1]]
        if first.last > first.first and second.last > second.first:
            count = _add_key(keys, count, mix(mix(first.hash, 0), second.hash))
    for cell in sheet.cells:
        for at in range(cell.first, cell.last):
            count = _add_key(keys, count, sheet.words[at].hash)
    for slot in range(len(sheet.cells)):
        cell = sheet.cells[slot]
        if guide.fields[slot].kind not in (Kind.CATEGORY, Kind.NUMBER, Kind.DATE):
            for at in range(cell.start + KEY_GRAM - 1, min(cell.end, cell.start + 80)):
                if sheet.grams[at] & plan.gram_mask == 0:
                    count = _add_key(keys, count, mix(hash_span(sheet.characters, at + 1 - KEY_GRAM, at + 1), -2))
    return count


@inner
def _add_key(keys: Array, count: int, key: int) -> int:
    if count == MOST_KEYS or keys[1, key % MOST_KEYS] == key:
        return count
    keys[0, count] = keys[1, key % MOST_KEYS] = key
    return count + 1


@inner
def _posting(key: int, partition: int, row: int) -> int:
    return (mix(key, partition) & ~_ROW) | row


@kernel
def _file(
    text: Text,
    rows: Ints,
    scope: Scope,
    guide: Guide,
    plan: _Plan,
    counts: Frequencies,
    step: int,
    sheet: Sheet,
    out: Array,
) -> int:
    keys = np.empty((2, MOST_KEYS), np.int64)
    size = 0
    for row in rows:
        for at in range(read(text, row, guide, sheet)[1]):
            counts.grams[sheet.grams[at]] += step
        for at in range(_list_keys(sheet, guide, plan, keys)):
            counts.keys[keys[0, at] & (len(counts.keys) - 1)] += step
            out[size] = _posting(keys[0, at], scope.partitions[row], row)
            size += 1
    return size


@inner
def _first_from(postings: Array, low: int, high: int, posting: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if postings[middle] < posting:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def _group(runs: _Runs, run: int, posting: int, room: int) -> tuple[int, int, bool]:
    """The postings of a key in one run. Of too many, those nearest the row are taken, which chains the group up."""
    bucket = runs.bounds[run, 0] + (posting >> 32 >> runs.bounds[run, 1])
    end = runs.buckets[bucket + 1]
    low = _first_from(runs.postings, runs.buckets[bucket], end, posting & ~_ROW)
    high = _first_from(runs.postings, low, end, posting | _ROW)
    if high - low <= room:
        return low, high, False
    low = max(low, min(_first_from(runs.postings, low, high, posting) - room // 2, high - room))
    return low, low + room, True


@kernel
def _search(
    text: Text,
    rows: Ints,
    own: Scope,
    stored: Scope,
    is_stored: bool,
    guide: Guide,
    plan: _Plan,
    counts: Array,
    runs: _Runs,
    live: int,
    effort: Effort,
    sheet: Sheet,
    found: Array,
) -> int:
    keys, order = np.empty((2, MOST_KEYS), np.int64), np.empty(MOST_KEYS, np.int64)
    slots = 64
    while slots < 4 * effort.postings:
        slots *= 2
    met, shared = np.zeros(slots, np.int64), np.zeros(slots, np.float64)  # Row + 1, and the weight it shares.
    used, best = np.empty(slots, np.int64), np.empty(effort.candidates, np.float64)
    cut_short = 0
    for asker in range(len(rows)):
        row = rows[asker]
        read(text, row, guide, sheet)
        count = _rarest_first(keys[0], _list_keys(sheet, guide, plan, keys), counts, is_stored, order)
        room, size, own_weight = effort.postings, 0, 0.0
        for place in range(count):
            key, holders = keys[0, order[place] & _ROW], order[place] >> 32
            if room <= 0 or (holders > 4 * effort.postings and size > 1 and place > 0 and own.partitions[row] == 0):
                break
            weight = math.log(1 + live / holders)
            own_weight += weight
            weight += _binding_weight(sheet, guide, key)
            for run in range(len(runs.bounds) - 1, -1, -1):
                low, high, cut = _group(runs, run, _posting(key, own.partitions[row], row if is_stored else _ROW), room)
                cut_short += cut and place == 0 and room > 0
                room -= high - low
                for at in range(low, high):
                    other = runs.postings[at] & _ROW
                    slot = (other * 40503 >> 4) & (slots - 1)
                    while met[slot] != 0 and met[slot] != other + 1:
                        slot = (slot + 1) & (slots - 1)
                    used[size] = slot
                    size += met[slot] == 0
                    met[slot] = other + 1
                    shared[slot] += weight
        best[:] = effort.floor * own_weight
        for slot in used[:size]:
            other, weight = met[slot] - 1, shared[slot]
            met[slot], shared[slot] = 0, 0.0
            if weight > best[-1] and stored.alive[other] and not (is_stored and other == row):
                if own.sources[row] < 0 or own.sources[row] != stored.sources[other]:
                    _rank(best, found[asker], weight, other)
    return cut_short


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
