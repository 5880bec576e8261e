"""Which characters of two values differ."""

from itertools import groupby

from rapidfuzz.distance import Indel

Marked = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs from the other text."""

MARKED_LENGTH = 2_000
"""Aligning is quadratic, and nobody reads longer texts letter by letter."""

LEAST_SIMILARITY = 0.5
"""Below this the shared letters are chance, and marking around them only confuses."""

CHANCE_LETTERS = 2
"""For the same reason, so few shared letters between two differences are marked with them."""


def marked(first: str, second: str) -> tuple[Marked, Marked]:
    """Both texts in pieces. A text is not marked against a blank, which is no disagreement.

    >>> marked("Jon Smith", "John Smyth")[1]
    [('Jo', False), ('h', True), ('n Sm', False), ('y', True), ('th', False)]
    >>> marked("Edinbrugh", "Edinburgh")[1]
    [('Edinb', False), ('ur', True), ('gh', False)]
    >>> marked("Lyon", "Paris")
    ([('Lyon', True)], [('Paris', True)])
    """
    if first == second or not first or not second:
        return [(first, False)], [(second, False)]
    if max(len(first), len(second)) > MARKED_LENGTH or not _alike(first, second):
        return [(first, True)], [(second, True)]
    steps = Indel.opcodes(first, second).as_list()
    left, right = [], []
    for place, (tag, first_start, first_end, second_start, second_end) in enumerate(steps):
        piece = first[first_start:first_end]
        is_chance = 0 < place < len(steps) - 1 and len(piece) <= CHANCE_LETTERS and piece.isalpha()
        left.append((piece, tag != "equal" or is_chance))
        right.append((second[second_start:second_end], tag != "equal" or is_chance))
    return _joined(left), _joined(right)


def _joined(pieces: Marked) -> Marked:
    runs = groupby((piece for piece in pieces if piece[0]), key=lambda piece: piece[1])
    return [("".join(text for text, _ in run), differs) for differs, run in runs]


def _alike(first: str, second: str) -> bool:
    contained = first in second or second in first
    return contained or Indel.normalized_similarity(first, second) >= LEAST_SIMILARITY
