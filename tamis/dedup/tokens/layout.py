"""How the cells of a record are split into words, and which blocking keys each gives."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tamis.arrays import Array


class Splitting(IntEnum):
    """Where a value is cut into words."""

    PROSE = 0
    """At punctuation, and between letters and digits."""
    JOINED = 1
    """At semicolons alone. Other punctuation, spaces and leading zeros are dropped."""
    VERBATIM = 2
    """At spaces alone."""


VALUE_KEY, WORD_KEYS, GRAM_KEYS, ACRONYM_KEY = 1, 2, 4, 8

CELL = np.dtype(
    [
        ("splitting", "i8"),
        ("tail", "i8"),  # If not 0, a word is filed and counted by so many of its last characters.
        ("keys", "i8"),  # Which keys the cell gives, as bits.
        ("key_weight", "f8"),
        ("extra", "i8"),  # The cell that holds this one's further blocking keys, or 0.
        ("has_fillers", "?"),  # Whether values such as 000000 or 1900-01-01 are blanks.
        ("binding", "?"),  # Whether an equal value merges by rule.
    ],
    align=True,
)


class Layout(NamedTuple):
    cells: Array
    """One for each compared field, and after those one for each field that has further blocking keys."""
    fields: int
    vocabulary: Array
    """Known words and placeholders: hash, the hash to use instead, tags."""
