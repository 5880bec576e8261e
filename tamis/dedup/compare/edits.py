"""Edit distance up to 2, in linear time and with no table: strip what the ends share, and try each first edit."""

from tamis.arrays import Array
from tamis.kernels import inner


@inner
def edits(left: Array, right: Array) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours between two strings: 0, 1, 2, or 3 for more."""
    if abs(len(left) - len(right)) > 2:
        return 3
    left, right = _differing_middle(left, right)
    if _one_edit(left, right):
        return 1 if len(left) + len(right) else 0
    swap = len(left) > 1 and len(right) > 1 and left[0] == right[1] and left[1] == right[0]
    for skip in range(1, 4 + swap):  # The first edit drops a character of either or both, or swaps two.
        ours, theirs = (2, 2) if skip == 4 else (skip & 1, skip >> 1)
        rest = _differing_middle(left[ours:], right[theirs:])
        if _one_edit(rest[0], rest[1]):
            return 2
    return 3


@inner
def _differing_middle(left: Array, right: Array) -> tuple[Array, Array]:
    start, end, other_end = 0, len(left), len(right)
    while start < end and start < other_end and left[start] == right[start]:
        start += 1
    while start < end and start < other_end and left[end - 1] == right[other_end - 1]:
        end -= 1
        other_end -= 1
    return left[start:end], right[start:other_end]


@inner
def _one_edit(left: Array, right: Array) -> bool:
    if len(left) == 2 and len(right) == 2:
        return bool(left[0] == right[1] and left[1] == right[0])
    return len(left) <= 1 and len(right) <= 1
