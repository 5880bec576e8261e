"""Compare two records as wholes, by the N-gram relevance of all their fields together.

It finds what no comparison by field can: a year in the title, or a model number in the description.
"""

from tamis.arrays import Array
from tamis.dedup.compare.characters import shares
from tamis.dedup.compare.vector import Pairs
from tamis.dedup.tokens.layout import Layout
from tamis.dedup.tokens.tokenising import DIGIT_GRAMS, Tokens
from tamis.kernels import inlined, inner, lean_kernel


@lean_kernel
def compare_records(pairs: Pairs, layout: Layout, out: Array) -> None:
    sums = pairs.room
    for pair in range(len(out)):
        for side in range(2):
            record, other = (pairs.left[pair], pairs.right[pair]) if side else (pairs.right[pair], pairs.left[pair])
            _mark(pairs.tokens, layout, other, record, pairs.marks, 1)
            _weigh(pairs, layout, record, other, sums[side])
            _mark(pairs.tokens, layout, other, record, pairs.marks, 0)
        vector = out[pair]
        vector.relevance, vector.containment = shares(sums[0, 0], sums[0, 1], sums[1, 0], sums[1, 1])
        vector.digits, vector.digits_contained = shares(sums[0, 2], sums[0, 3], sums[1, 2], sums[1, 3])
        if not (sums[0, 3] and sums[1, 3]):
            vector.digits = vector.digits_contained = 0.5


@inlined
def _grams(tokens: Tokens, layout: Layout, record: int, other: int, field: int) -> Array:
    """A field's N-grams, or those of its skeleton where the other record has it in another script."""
    across = tokens.cells[record, field].unvowelled != tokens.cells[other, field].unvowelled
    cell = tokens.cells[record, layout.cells[field].extra if across else field]
    return tokens.grams[cell.start : cell.end]


@inner
def _mark(tokens: Tokens, layout: Layout, record: int, other: int, marks: Array, mark: int) -> None:
    for field in range(layout.fields):
        for gram in _grams(tokens, layout, record, other, field):
            marks[gram] = mark


@inner
def _weigh(pairs: Pairs, layout: Layout, record: int, other: int, sums: Array) -> None:
    """The weight of the record's marked N-grams and of all of them; then the same for those with a digit."""
    found = count = digits_found = digits = 0.0
    for field in range(layout.fields):
        for gram in _grams(pairs.tokens, layout, record, other, field):
            weight, is_marked, has_digit = pairs.gram_weights[gram], pairs.marks[gram], gram >= DIGIT_GRAMS
            found, count = found + weight * is_marked, count + weight
            digits_found, digits = digits_found + weight * is_marked * has_digit, digits + weight * has_digit
    sums[0], sums[1], sums[2], sums[3] = found, count, digits_found, digits
