"""N-gram relevance: the share of two strings' substrings that occur in the other string.

For one length n it is (Match(a, b) + Match(b, a)) / (Count(a) + Count(b)), where Count is the number of substrings of
that length and Match the number of the first string's that the second holds. The cost is linear in the lengths.

>>> round(relevance("Привет", "Превед", 4), 4)
0.2875
"""

import numpy as np

from tamis.arrays import Array
from tamis.kernels import inner


def relevance(left: str, right: str, longest: int = 4) -> float:
    """The mean relevance over substrings of 1 to `longest` characters, or of as many as the longer string has."""
    lengths = range(1, min(longest, max(len(left), len(right))) + 1)
    return sum(_at_length(left, right, length) for length in lengths) / len(lengths) if lengths else 1.0


def _at_length(left: str, right: str, length: int) -> float:
    numbers: dict[str, int] = {}

    def grams(text: str) -> Array:
        pieces = (text[at : at + length] for at in range(len(text) - length + 1))
        return np.array([numbers.setdefault(piece, len(numbers)) for piece in pieces], np.int64)

    ours, theirs = grams(left), grams(right)
    found, count, found_back, count_back = weigh_matches(ours, theirs, np.ones(len(numbers)), np.zeros(len(numbers)))
    return float((found + found_back) / (count + count_back))


@inner
def weigh_matches(left: Array, right: Array, weights: Array, marks: Array) -> tuple[float, float, float, float]:
    """Match(left, right), Count(left), Match(right, left) and Count(right), with each numbered gram at its weight.

    `marks` is working space with a zero for every gram, and is left as it was found.
    """
    found = count = found_back = count_back = 0.0
    for gram in left:
        marks[gram] = 1
    for gram in right:
        shared = marks[gram] > 0
        count_back += weights[gram]
        found_back += weights[gram] * shared
        marks[gram] = 2 * shared
    for gram in left:
        count += weights[gram]
        found += weights[gram] * (marks[gram] == 2)
    for gram in left:
        marks[gram] = 0
    return found, count, found_back, count_back
