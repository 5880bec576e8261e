"""Compare values in which every character counts. A value may list several, and then the best pair speaks for it."""

from tamis.arrays import Array
from tamis.dedup.compare.characters import in_order, relevance, same
from tamis.dedup.compare.edits import edits
from tamis.dedup.compare.vector import Pairs, set_equal, settle_plain
from tamis.dedup.tokens.tokenising import spelling
from tamis.kernels import inner, lean_kernel

_SHORTEST_WITH_SLIPS = 4
_ONE_SLIP, _TWO_SLIPS, _AT_MOST_OTHERWISE = 0.8, 0.55, 0.5


@lean_kernel
def compare_codes(pairs: Pairs, field: int, tail: int, digits_may_lead: bool, out: Array) -> None:
    """A code of `tail` characters or more equals itself with a prefix: of letters and zeros, or of any digits."""
    tokens, places = pairs.tokens, pairs.places
    for pair in range(len(out)):
        x, y, vector = tokens.cells[pairs.left[pair], field], tokens.cells[pairs.right[pair], field], out[pair]
        if settle_plain(x, y, vector):
            continue
        fewest = 3
        for word in tokens.words[x.first : x.last]:
            for other in tokens.words[y.first : y.last]:
                left, right = spelling(tokens, word), spelling(tokens, other)
                if same(left, right) or (tail and _ends_alike(left, right, tail, digits_may_lead)):
                    set_equal(max(vector.rarity, word.rarity), vector)
                elif not vector.equal:
                    slips = edits(left, right)
                    fewest = min(fewest, slips if min(len(left), len(right)) >= _SHORTEST_WITH_SLIPS * slips else 3)
                    ours, theirs = tokens.grams[word.start : word.end], tokens.grams[other.start : other.end]
                    both_ways, one_way = relevance(ours, theirs, pairs.gram_weights, pairs.marks)
                    vector.relevance, vector.containment = (
                        max(vector.relevance, both_ways),
                        max(vector.containment, one_way),
                    )
                    vector.in_order = max(vector.in_order, in_order(left, right, places))
                    vector.first_agrees = max(vector.first_agrees, _common_start(left, right))
        if not vector.equal:
            by_slips = _ONE_SLIP if fewest == 1 else _TWO_SLIPS if fewest == 2 else 0.0
            vector.similarity = max(by_slips, _AT_MOST_OTHERWISE * vector.relevance)
            vector.rarity = vector.shared = by_slips * min(x.rarity, y.rarity)
            vector.loose_least, vector.loose_most = min(x.rarity, y.rarity), max(x.rarity, y.rarity)
            vector.slip, vector.outright = fewest < 3, fewest == 3


@inner
def _ends_alike(left: Array, right: Array, tail: int, digits_may_lead: bool) -> bool:
    short, long = (left, right) if len(left) <= len(right) else (right, left)
    lead = len(long) - len(short)
    if len(short) < tail or not same(short, long[lead:]):
        return False
    if digits_may_lead:
        return True
    digits = 0
    for character in long[:lead]:
        digits += ord("1") <= character <= ord("9")
    return digits == 0 and ord("0") <= short[0] <= ord("9")


@inner
def _common_start(left: Array, right: Array) -> float:
    at = 0
    while at < min(len(left), len(right)) and left[at] == right[at]:
        at += 1
    return at / max(len(left), len(right))
