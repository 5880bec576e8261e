"""The keys that a record is filed under: its values, its groups (two values together), its words and its N-grams."""

from typing import NamedTuple

import numpy as np

from tamis.arrays import Array, Ints
from tamis.dedup.corpus import Text
from tamis.dedup.hashing import hash_span, mix
from tamis.dedup.kinds import Kind
from tamis.dedup.reading import Guide, Sheet, read
from tamis.kernels import inner, kernel

MOST_KEYS = 256
ROW_BITS = (1 << 32) - 1
_GRAM_LENGTH, _GRAMS_OF_A_VALUE = 4, 80


class Plan(NamedTuple):
    passes: Array
    """Pairs of fields to group by."""
    gram_mask: int
    """Only N-grams whose number has none of these bits are keys."""


class Filing(NamedTuple):
    """What some rows add to an index."""

    postings: Array
    keys: Array
    grams: Array


@inner
def posting(key: int, partition: int, row: int) -> int:
    """A key within a partition in the upper half, and a row in the lower."""
    return (mix(key, partition) & ~ROW_BITS) | row


@inner
def list_keys(sheet: Sheet, guide: Guide, plan: Plan, keys: Array) -> int:
    """Write the record's distinct keys to `keys[0]`, as many as fit, and count them. `keys[1]` spots the repeats."""
    count = 0
    keys[1, :] = 0
    for slot in range(len(sheet.cells)):
        if _is_key(sheet, guide, slot):
            count = _add(keys, count, sheet.cells[slot].hash)
    for at in range(len(plan.passes)):
        first, second = sheet.cells[plan.passes[at, 0]], sheet.cells[plan.passes[at, 1]]
        if first.hash and second.hash:
            count = _add(keys, count, mix(mix(first.hash, 0), second.hash))
    for cell in sheet.cells:
        for at in range(cell.first, cell.last):
            count = _add(keys, count, sheet.words[at].hash)
    for slot in range(len(sheet.cells)):
        cell, kind = sheet.cells[slot], guide.fields[slot].kind
        if kind != Kind.CATEGORY and kind != Kind.NUMBER and kind != Kind.DATE:
            for at in range(cell.start + _GRAM_LENGTH - 1, min(cell.end, cell.start + _GRAMS_OF_A_VALUE)):
                if sheet.grams[at] & plan.gram_mask == 0:
                    count = _add(keys, count, mix(hash_span(sheet.characters, at + 1 - _GRAM_LENGTH, at + 1), -2))
    return count


@kernel
def file_rows(
    text: Text, rows: Ints, partitions: Array, guide: Guide, plan: Plan, sheet: Sheet, out: Filing
) -> tuple[int, int, int]:
    """Fill `out`, and say how much of each of its arrays is used."""
    keys = np.empty((2, MOST_KEYS), np.int64)
    postings = counted = grams = 0
    for row in rows:
        for at in range(read(text, row, guide, sheet)[1]):
            out.grams[grams] = sheet.grams[at]
            grams += 1
        for at in range(list_keys(sheet, guide, plan, keys)):
            out.postings[postings], out.keys[counted] = posting(keys[0, at], partitions[row], row), keys[0, at]
            postings += 1
            counted += 1
        for slot in range(len(sheet.cells)):
            if sheet.cells[slot].hash and not _is_key(sheet, guide, slot):
                out.keys[counted] = sheet.cells[slot].hash
                counted += 1
    return postings, counted, grams


@kernel
def hash_values(text: Text, rows: Ints, guide: Guide, sheet: Sheet, hashes: Array) -> None:
    for at in range(len(rows)):
        read(text, rows[at], guide, sheet)
        for slot in range(len(sheet.cells)):
            hashes[at, slot] = sheet.cells[slot].hash


@inner
def _is_key(sheet: Sheet, guide: Guide, slot: int) -> bool:
    """A value of one word is found by that word, so it is only counted."""
    return bool(sheet.cells[slot].last - sheet.cells[slot].first > (not guide.fields[slot].binding))


@inner
def _add(keys: Array, count: int, key: int) -> int:
    if count == MOST_KEYS or keys[1, key & (MOST_KEYS - 1)] == key:
        return count
    keys[0, count] = keys[1, key & (MOST_KEYS - 1)] = key
    return count + 1
