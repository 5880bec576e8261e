"""Measures of two runs of characters, whatever they spell."""

import math

import numpy as np

from tamis.arrays import Array
from tamis.kernels import inner
from tamis.text.relevance import weigh_matches

_MACHINE_WORD = 63


@inner
def relevance(left: Array, right: Array, weights: Array, marks: Array) -> tuple[float, float]:
    """The `shares` of two runs of numbered grams."""
    found, count, found_back, count_back = weigh_matches(left, right, weights, marks)
    return shares(found, count, found_back, count_back)


@inner
def shares(found: float, count: float, found_back: float, count_back: float) -> tuple[float, float]:
    """Weighted N-gram relevance, and the greater of its two directions.

    The directions are averaged geometrically, so that a longer text is not punished.
    """
    if not found:
        return 0.0, 0.0
    return math.sqrt(found * found_back / (count * count_back)), max(found / count, found_back / count_back)


@inner
def in_order(left: Array, right: Array, places: Array) -> float:
    """The longest common subsequence of the first 63 characters, as a share of both, by Hyyrö's bit-parallel method.

    `places` is working space of 256 zeros.
    """
    left, right = left[:_MACHINE_WORD], right[:_MACHINE_WORD]
    for at in range(len(left)):
        places[left[at] & 255] |= np.uint64(1) << np.uint64(at)
    unmatched = ~np.uint64(0)
    for character in right:
        matched = unmatched & places[character & 255]
        unmatched = (unmatched + matched) | (unmatched - matched)
    common = 0
    for at in range(len(left)):
        places[left[at] & 255] = 0
        common += (unmatched >> np.uint64(at)) & np.uint64(1) == 0
    return 2 * common / (len(left) + len(right))


@inner
def same(left: Array, right: Array) -> bool:
    if len(left) != len(right):
        return False
    at = 0
    while at < len(left) and left[at] == right[at]:
        at += 1
    return at == len(left)


@inner
def holds(text: Array, piece: Array) -> bool:
    at = 0
    while at + len(piece) <= len(text) and not same(text[at : at + len(piece)], piece):
        at += 1
    return at + len(piece) <= len(text)


@inner
def number_in(characters: Array) -> float:
    """The value of a plain decimal, or NaN."""
    is_negative, value, scale = characters[0] == ord("-"), 0.0, 0.0
    for character in characters[int(is_negative) :]:
        if character == ord(".") and not scale:
            scale = 1.0
        elif ord("0") <= character <= ord("9"):
            value, scale = 10 * value + (character - ord("0")), 10 * scale
        else:
            return math.nan
    return (-value if is_negative else value) / (scale or 1.0)
