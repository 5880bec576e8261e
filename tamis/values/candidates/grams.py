"""Many texts as one array of characters, so that they can be hashed without a Python loop."""

from collections.abc import Sequence

import numpy as np

from tamis.arrays import Array, Floats, Ints

BASE = np.uint64(0x9E3779B97F4A7C15)
"""The multiplier of the polynomial hashes. It is odd, so no character is ever shifted out."""


def characters(texts: Sequence[str]) -> tuple[Array, Ints, Ints]:
    """The code points of all texts, each text ending in a 0, and for each point its text and its place in it."""
    points = np.frombuffer("\0".join([*texts, ""]).encode("utf-32-le"), np.uint32).astype(np.uint64)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    owners = np.repeat(np.arange(len(texts)), lengths)
    return points, owners, np.arange(len(points)) - (np.cumsum(lengths) - lengths)[owners]


def deletions(texts: Sequence[str]) -> tuple[Array, Ints]:
    """The hash of each text, whole and with any one character left out, and the text that each hash is of.

    Two texts that are one insertion, deletion, substitution or swap apart share a hash.
    """
    points, owners, places = characters(texts)
    powers = np.cumprod(np.full(places.max(initial=0) + 1, BASE))
    ends = np.flatnonzero(points == 0)
    starts = np.arange(len(points)) - places
    # Characters before the one left out keep their power of the base, and those after it move down by one.
    kept, moved = points * powers[places] * BASE, points * powers[places]
    before, through = np.cumsum(kept) - kept, np.cumsum(moved)
    return before - before[starts] + through[ends][owners] - through, owners


def digits(texts: Sequence[str]) -> Floats:
    """A checksum of each text's digits: texts that differ in it hold different numbers."""
    points, owners, _ = characters(texts)
    places = np.flatnonzero((points >= ord("0")) & (points <= ord("9")))
    powers = (points[places] - ord("0") + 1.0) ** 5  # Different digits seldom have the same sum of fifth powers.
    return np.bincount(owners[places], powers, len(texts)).astype(np.float64)


def spans(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Every index of each span, after the number of the span that it is in."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]
