"""Which characters of two values differ."""

from rapidfuzz.distance import Indel

Marked = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs from the other text."""

MARKED_LENGTH = 2_000
"""Aligning is quadratic, and nobody reads longer texts letter by letter."""

LEAST_SIMILARITY = 0.5
"""Below this the shared letters are chance, and marking around them only confuses."""


def marked(first: str, second: str) -> tuple[Marked, Marked]:
    """Both texts in pieces. A text is not marked against a blank, which is no disagreement.

    >>> marked("Jon Smith", "John Smyth")[1]
    [('Jo', False), ('h', True), ('n Sm', False), ('y', True), ('th', False)]
    >>> marked("Lyon", "Paris")
    ([('Lyon', True)], [('Paris', True)])
    """
    if first == second or not first or not second:
        return [(first, False)], [(second, False)]
    if max(len(first), len(second)) > MARKED_LENGTH or not _alike(first, second):
        return [(first, True)], [(second, True)]
    steps = Indel.opcodes(first, second)
    return (
        [(first[s.src_start : s.src_end], s.tag != "equal") for s in steps if s.src_end > s.src_start],
        [(second[s.dest_start : s.dest_end], s.tag != "equal") for s in steps if s.dest_end > s.dest_start],
    )


def _alike(first: str, second: str) -> bool:
    contained = first in second or second in first
    return contained or Indel.normalized_similarity(first, second) >= LEAST_SIMILARITY
