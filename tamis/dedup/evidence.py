"""What a comparison of two records finds."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from tamis.arrays import Array


class Level(IntEnum):
    """How two values agree."""

    MISSING = 0
    EQUAL = 1
    MISSPELLED = 2
    CONTAINED = 3
    """One says no more than the other: fewer words, initials, no area code."""
    MOVED = 4
    """Found in another field."""
    CLOSE = 5
    SIMILAR = 6
    DISTANT = 7
    DIFFERENT = 8


class Clash(IntEnum):
    """How two values contradict each other."""

    NONE = 0
    SLIGHT = 1
    """Dates, codes or house numbers that a slip of the finger could explain."""
    SERIAL = 2
    """Texts that name another number, size or letter."""
    OUTRIGHT = 3
    GENERATION = 4


class Evidence(NamedTuple):
    """A row for each pair, and a column for each field."""

    levels: Array
    clashes: Array
    similarities: Array
    holders: Array
    """How many records hold the rarest thing that the two values share."""
    relevance: Array
    """Of the whole records: one number a pair."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))
