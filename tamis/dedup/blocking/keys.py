"""The blocking keys of a record: its values, its groups of values, its words and its N-grams."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tamis.arrays import Array
from tamis.dedup.fields.schema import Field
from tamis.dedup.tokens.hashing import hash_span, mix
from tamis.dedup.tokens.layout import ACRONYM_KEY, GRAM_KEYS, VALUE_KEY, WORD_KEYS, Layout
from tamis.dedup.tokens.tokenising import Tokens
from tamis.dedup.tokens.vocabulary import DIGITS, MINOR
from tamis.kernels import inner

MOST_KEYS = 256
BINDING_WEIGHT = 1e3
"""A value that merges by rule must outrank everything else."""
_GRAM_LENGTH, _GRAMS_OF_A_VALUE, _SHORTEST_ACRONYM = 4, 80, 3
_LARGE_GROUP, _MOST_PASSES = 8, 8


class Plan(NamedTuple):
    passes: Array
    """For each blocking pass, the fields that it groups by, as bits."""
    gram_mask: int
    """Only N-grams whose number has none of these bits are keys."""


class Keys(NamedTuple):
    """Room for one record's keys."""

    hashes: Array
    weights: Array
    seen: Array


def room_for_keys() -> Keys:
    return Keys(np.empty(MOST_KEYS, np.int64), np.empty(MOST_KEYS, np.float32), np.empty(MOST_KEYS, np.int64))


def blocking_passes(fields: Sequence[Field], records: int) -> Array:
    """Wang's weighted grouping: group by a heavy field, and split by the next ones until the groups are small.

    Only fields whose own groups are large take part. Each pass leaves out others, so that no one error spoils all.
    """
    coarse = [
        place for place, field in enumerate(fields) if field.filled > 0.5 and records / 2**field.bits > _LARGE_GROUP
    ]
    bits, dice, passes = np.array([fields[place].bits for place in coarse]), np.random.default_rng(0), set()
    for _ in range(_MOST_PASSES if len(coarse) > 1 else 0):
        order = np.argsort(-(bits + 1) * dice.random(len(bits)))
        count = max(2, 1 + np.searchsorted(np.cumsum(bits[order]), math.log2(records)))
        passes.add(sum(1 << coarse[at] for at in order[:count]))
    return np.array(sorted(passes), np.int64)


@inner
def list_keys(tokens: Tokens, record: int, layout: Layout, plan: Plan, keys: Keys) -> int:
    """Write the record's distinct keys, as many as fit, and count them."""
    cells, count = tokens.cells[record], 0
    keys.seen[:] = 0
    for number in range(len(cells)):
        spec = layout.cells[number]
        if is_value_key(tokens, record, number, layout):
            count = _add(keys, count, cells[number].hash, BINDING_WEIGHT if spec.binding else spec.key_weight)
    for chosen in plan.passes:
        group = 1
        for field in range(layout.fields):
            if chosen >> field & 1:
                group = mix(group, cells[field].hash) if group and cells[field].hash else 0
        count = _add(keys, count, group, 1.0)
    for number in range(len(cells)):
        spec, acronym, letters = layout.cells[number], 0, 0
        for word in tokens.words[cells[number].first : cells[number].last]:
            if spec.keys & WORD_KEYS:
                count = _add(keys, count, word.hash, spec.key_weight)
            if not word.tags & (MINOR | DIGITS):
                acronym, letters = mix(acronym, tokens.characters[word.start]), letters + 1
        if spec.keys & ACRONYM_KEY and letters >= _SHORTEST_ACRONYM:
            count = _add(keys, count, acronym, spec.key_weight / 2)
    for number in range(len(cells)):
        cell, spec = cells[number], layout.cells[number]
        for at in range(cell.start + _GRAM_LENGTH - 1, min(cell.end, cell.start + _GRAMS_OF_A_VALUE)):
            if spec.keys & GRAM_KEYS and tokens.grams[at] & plan.gram_mask == 0:
                gram = mix(hash_span(tokens.characters, at + 1 - _GRAM_LENGTH, at + 1), -2)
                count = _add(keys, count, gram, spec.key_weight / 2)
    return count


@inner
def is_value_key(tokens: Tokens, record: int, number: int, layout: Layout) -> bool:
    """A value of one word needs no key of its own where that word is one."""
    cell, spec = tokens.cells[record, number], layout.cells[number]
    is_wanted = spec.keys & VALUE_KEY and (cell.last - cell.first > 1 or not spec.keys & WORD_KEYS)
    return bool(cell.hash and (spec.binding or is_wanted))


@inner
def _add(keys: Keys, count: int, key: int, weight: float) -> int:
    if count == MOST_KEYS or not key or keys.seen[key & (MOST_KEYS - 1)] == key:
        return count
    keys.hashes[count] = keys.seen[key & (MOST_KEYS - 1)] = key
    keys.weights[count] = weight
    return count + 1
