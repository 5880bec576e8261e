"""One 63-bit hash that gives the same number in Python and in kernels, and a small table keyed by it."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from tamis.arrays import Array
from tamis.kernels import inner

_MASK = (1 << 63) - 1
_ODD = 0x1E3779B97F4A7C15


@inner
def mix(state: int, item: int) -> int:
    """Fold one more item into a hash."""
    mixed = ((state + item + 1) * _ODD) & _MASK
    return mixed ^ (mixed >> 32)


@inner
def hash_span(characters: Array, start: int, end: int) -> int:
    state = 0
    for at in range(start, end):
        state = mix(state, characters[at])
    return state


def hash_word(word: str) -> int:
    return reduce(mix, np.frombuffer(word.encode("utf-16-le"), np.uint16).tolist(), 0)


def table(entries: Mapping[int, tuple[int, int]]) -> Array:
    """An open-addressed table whose rows are a hash and its two numbers, or zeros."""
    rows = np.zeros((4 << len(entries).bit_length(), 3), np.int64)
    for key, numbers in entries.items():
        rows[find(rows, key)] = key, *numbers
    return rows


@inner
def find(rows: Array, key: int) -> int:
    """The row of a `table` that holds the key, or else an empty one."""
    at = key & (len(rows) - 1)
    while rows[at, 0] != key and rows[at, 0] != 0:
        at = (at + 1) & (len(rows) - 1)
    return at
