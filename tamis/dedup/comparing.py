"""Compare two records field by field, each field as its kind asks.

The outcome is evidence, not yet a score: how each field agrees, how rare the shared part is, whether it contradicts,
and the weighted N-gram relevance of the two whole records.
"""

import math
from typing import Any

import numpy as np

from tamis.arrays import Array, Ints
from tamis.dedup.aligning import by_similarity, compare_words, spot_shared
from tamis.dedup.corpus import Text
from tamis.dedup.crosschecks import crosscheck
from tamis.dedup.edits import edits
from tamis.dedup.evidence import Clash, Evidence, Level
from tamis.dedup.index import Frequencies
from tamis.dedup.kinds import Kind
from tamis.dedup.reading import (
    DIGITS,
    GRAM_BITS,
    PHONE_TAIL,
    Guide,
    Sheet,
    blank_sheet,
    number_of,
    read,
)
from tamis.kernels import inner, kernel
from tamis.text.relevance import weigh_matches

_ROUNDING = 0.999
"""Fractions in this ratio may be one measurement, rounded or repeated."""


def compare(
    ours: Text, left: Ints, theirs: Text, right: Ints, guide: Guide, counts: Frequencies, live: int
) -> Evidence:
    """The evidence on each pair of rows. It is quickest when equal left rows stand together."""
    shape = len(left), len(guide.fields)
    evidence = Evidence(
        np.zeros(shape, np.int8),
        np.zeros(shape, np.int8),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
        np.zeros(len(left), np.float32),
    )
    marks = np.zeros(1 << GRAM_BITS, np.uint8)
    _compare(ours, left, theirs, right, guide, counts, live, blank_sheet(guide), blank_sheet(guide), marks, evidence)
    return evidence


@kernel
def _compare(
    ours: Text,
    left: Ints,
    theirs: Text,
    right: Ints,
    guide: Guide,
    counts: Frequencies,
    live: int,
    a: Sheet,
    b: Sheet,
    marks: Array,
    out: Evidence,
) -> None:
    words_a = size_a = 0
    for pair in range(len(left)):
        if pair == 0 or left[pair] != left[pair - 1]:
            words_a, size_a = read(ours, left[pair], guide, a)
            _weigh_words(a.words[:words_a], counts.keys, live)
        words_b, size_b = read(theirs, right[pair], guide, b)
        _weigh_words(b.words[:words_b], counts.keys, live)
        spot_shared(a.words[:words_a], b.words[:words_b], marks)
        spot_shared(b.words[:words_b], a.words[:words_a], marks)
        out.relevance[pair] = _relevance(a.grams[:size_a], b.grams[:size_b], counts.gram_weights, marks)
        for slot in range(len(guide.fields)):
            x, y, kind = a.cells[slot], b.cells[slot], guide.fields[slot].kind
            if x.first == x.last or y.first == y.last:
                continue
            holders = float(counts.keys[x.hash & (len(counts.keys) - 1)])
            if x.hash == y.hash:
                level, clash, similarity = Level.EQUAL, Clash.NONE, 1.0
            else:
                holders = max(holders, float(counts.keys[y.hash & (len(counts.keys) - 1)]))
                similarity = _relevance(a.grams[x.start : x.end], b.grams[y.start : y.end], counts.gram_weights, marks)
                if kind <= Kind.CATEGORY:
                    level, clash, similarity, rarest = compare_words(a, x, b, y, kind, similarity)
                    if level != Level.MISSPELLED:
                        holders = max(holders, (live + 1) / math.expm1(rarest) if rarest else float(live))
                elif kind == Kind.NUMBER:
                    level, clash, similarity = _compare_numbers(a, x, b, y)
                else:
                    level, clash = _compare_codes(
                        a.characters[x.start : x.end], b.characters[y.start : y.end], kind, similarity
                    )
            if x.aside and y.aside and x.aside != y.aside and clash == Clash.NONE:
                level, clash = Level.CLOSE, Clash.SERIAL
            out.levels[pair, slot], out.clashes[pair, slot] = level.value, clash.value
            out.similarities[pair, slot], out.holders[pair, slot] = similarity, holders
        crosscheck(a, b, guide.fields, out.levels[pair], out.clashes[pair])


@inner
def _relevance(left: Array, right: Array, weights: Array, marks: Array) -> float:
    """Weighted N-gram relevance. The two directions are averaged geometrically, so a longer text is not punished."""
    found, count, found_back, count_back = weigh_matches(left, right, weights, marks)
    return math.sqrt(found * found_back / (count * count_back)) if found else 0.0


@inner
def _weigh_words(words: Array, counts: Array, live: int) -> None:
    for word in words:
        word.holders = counts[word.hash & (len(counts) - 1)]
        word.weight = math.log1p((live + 1) / max(1, word.holders))


@inner
def _compare_numbers(a: Sheet, x: Any, b: Sheet, y: Any) -> tuple[Level, Clash, float]:
    """Unequal quantities clash, though near ones, such as two shops' prices, say a little for a match."""
    if (
        _in_thousands(a, x)
        and _in_thousands(b, y)
        and not edits(a.characters[x.start : x.end], b.characters[y.start : y.end])
    ):
        return Level.CONTAINED, Clash.NONE, 1.0
    ours, theirs = _quantity(a, x), _quantity(b, y)
    ratio = min(abs(ours), abs(theirs)) / max(abs(ours), abs(theirs)) if ours * theirs > 0 else 0.0
    if ratio > _ROUNDING and x.last - x.first > 1 and y.last - y.first > 1:
        return Level.CLOSE, Clash.SLIGHT, ratio
    return Level.SIMILAR if ratio > 0.8 else Level.DISTANT if ratio > 0.5 else Level.DIFFERENT, Clash.OUTRIGHT, ratio


@inner
def _in_thousands(sheet: Sheet, cell: Any) -> bool:
    """Whether the digits are in one group, or end in a group of three."""
    last = sheet.words[cell.last - 1]
    return bool(cell.last - cell.first == 1 or last.end - last.start == 3)


@inner
def _quantity(sheet: Sheet, cell: Any) -> float:
    """The first group of digits with the next as its fraction, or 0 where there are none."""
    negative = sheet.characters[cell.start] == ord("-")
    whole = cell.first + negative
    if whole >= cell.last or not sheet.words[whole].role & DIGITS:
        return 0.0
    quantity = float(number_of(sheet.words[whole], sheet))
    if whole + 1 < cell.last and sheet.words[whole + 1].role & DIGITS:
        fraction = sheet.words[whole + 1]
        quantity += number_of(fraction, sheet) / 10.0 ** min(18, fraction.end - fraction.start)
    return -quantity if negative else quantity


@inner
def _compare_codes(left: Array, right: Array, kind: int, relevance: float) -> tuple[Level, Clash]:
    """Dates, codes, phones and e-mail addresses. People have several of the last two, so those never clash."""
    short, long = (left, right) if len(left) <= len(right) else (right, left)
    if kind == Kind.PHONE and len(short) >= PHONE_TAIL and edits(short, long[len(long) - len(short) :]) == 0:
        return Level.CONTAINED, Clash.NONE
    if kind == Kind.DATE and _same_day(short, long):
        return Level.CONTAINED, Clash.NONE
    distance, clashes = edits(left, right), kind in (Kind.DATE, Kind.CODE)
    if distance <= 1:
        return Level.MISSPELLED, Clash.SLIGHT if clashes else Clash.NONE
    if distance == 2 and len(short) > 5:
        return Level.CLOSE, Clash.SLIGHT if clashes else Clash.NONE
    if not clashes:
        return by_similarity(relevance) if kind == Kind.EMAIL else Level.DIFFERENT, Clash.NONE
    return Level.DIFFERENT, Clash.SLIGHT if kind == Kind.DATE and len(short) != len(long) else Clash.OUTRIGHT


@inner
def _same_day(short: Array, long: Array) -> bool:
    """A date against its year alone, or against itself with day and month exchanged."""
    if len(long) != 8 or len(short) not in (4, 8) or edits(short[:4], long[:4]):
        return False
    return len(short) == 4 or edits(short[4:6], long[6:]) + edits(short[6:], long[4:6]) == 0
