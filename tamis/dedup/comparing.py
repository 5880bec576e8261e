"""Compare two records field by field, each field as its kind asks.

The outcome is evidence, not yet a score: how each field agrees, how rare the shared part is, whether it contradicts,
and the weighted N-gram relevance of the two whole records.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Array, Ints, inner, kernel
from tamis.dedup.candidates import Frequencies
from tamis.dedup.corpus import Text
from tamis.dedup.kinds import Kind
from tamis.dedup.reading import (
    DIGITS,
    GENERATION,
    GRAM_BITS,
    MARKER,
    MINOR,
    PHONE_TAIL,
    Guide,
    Sheet,
    blank_sheet,
    number_of,
    read,
)
from tamis.text.relevance import weigh_matches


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


_MISSPELLED_CREDIT, _SHORTENED_CREDIT, _ELSEWHERE = 0.9, 0.7, -1.0
_MOST_LOOSE_PAIRS = 100
_MINOR_WEIGHT = 0.3
_FIRST_IDEOGRAPH = 0x3000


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
        _spot_shared(a.words[:words_a], b.words[:words_b], marks)
        _spot_shared(b.words[:words_b], a.words[:words_a], marks)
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
                    level, clash, similarity, rarest = _compare_words(a, x, b, y, kind, similarity)
                    if level != Level.MISSPELLED:
                        holders = max(holders, (live + 1) / math.expm1(rarest) if rarest else float(live))
                elif kind == Kind.NUMBER:
                    level, clash, similarity = _compare_numbers(a, x, b, y)
                else:
                    level, clash = _compare_codes(
                        a.characters[x.start : x.end], b.characters[y.start : y.end], kind, similarity
                    )
            out.levels[pair, slot], out.clashes[pair, slot] = level.value, clash.value
            out.similarities[pair, slot], out.holders[pair, slot] = similarity, holders
        _check_exchange(a, b, out.levels[pair], out.clashes[pair])


@inner
def _check_exchange(a: Sheet, b: Sheet, levels: Array, clashes: Array) -> None:
    """Where one value has changed fields, the two values that it displaced must be alike as well."""
    ours = theirs = -1
    for slot in range(len(levels)):
        if levels[slot] == Level.MOVED:
            ours = slot if a.words[a.cells[slot].first].credit == 0 else ours
            theirs = slot if b.words[b.cells[slot].first].credit == 0 else theirs
    if ours >= 0 and theirs >= 0:
        x, y = a.cells[ours], b.cells[theirs]
        if not _likeness(a.characters[x.start : x.end], b.characters[y.start : y.end]):
            levels[ours], clashes[ours] = Level.DIFFERENT.value, Clash.OUTRIGHT.value


@inner
def _relevance(left: Array, right: Array, weights: Array, marks: Array) -> float:
    """Weighted N-gram relevance. The two directions are averaged geometrically, so a longer text is not punished."""
    found, count, found_back, count_back = weigh_matches(left, right, weights, marks)
    return math.sqrt(found * found_back / (count * count_back)) if found else 0.0


@inner
def _weigh_words(words: Array, counts: Array, live: int) -> None:
    for word in words:
        word.weight = math.log1p((live + 1) / max(1, counts[word.hash & (len(counts) - 1)]))


@inner
def _spot_shared(ours: Array, theirs: Array, marks: Array) -> None:
    """Start each word with no credit, or as found somewhere in the other record. Short words meet by chance."""
    for word in theirs:
        marks[word.hash & (len(marks) - 1)] = 1
    for word in ours:
        word.credit = _ELSEWHERE if marks[word.hash & (len(marks) - 1)] and word.end - word.start > 2 else 0.0
    for word in theirs:
        marks[word.hash & (len(marks) - 1)] = 0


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


@inner
def _likeness(left: Array, right: Array) -> float:
    """The credit for two unequal words: for a misspelling, for an initial or a shortening, or none."""
    short, long = (left, right) if len(left) <= len(right) else (right, left)
    if len(long) >= 4 and edits(left, right) <= (1 if len(long) < 7 else 2):
        return _MISSPELLED_CREDIT
    if short[0] != long[0] or len(short) == len(long):
        return 0.0
    matched = in_a_row = 0
    for at in range(len(long)):
        if matched < len(short) and long[at] == short[matched]:
            in_a_row += matched == at
            matched += 1
    contracted = matched == len(short) <= 4 and short[-1] == long[-1]
    return _SHORTENED_CREDIT if in_a_row == len(short) or contracted else 0.0


@inner
def _align(a: Sheet, x: Any, b: Sheet, y: Any) -> None:
    """Credit each word that has a partner in the other value: equal words first, then like ones. Numbers only equal."""
    ours, theirs = a.words[x.first : x.last], b.words[y.first : y.last]
    paired = 0
    for word in ours:
        for other in theirs:
            if word.hash == other.hash and other.credit <= 0:
                word.credit = other.credit = 1.0
                paired += 1
                break
    if (len(ours) - paired) * (len(theirs) - paired) > _MOST_LOOSE_PAIRS:
        return
    for word in ours:
        if word.credit > 0 or word.role & (DIGITS | GENERATION):
            continue
        best, partner = 0.0, 0
        for at in range(len(theirs)):
            other = theirs[at]
            if other.credit <= 0 and not other.role & (DIGITS | GENERATION) and not word.role & other.role & MARKER:
                credit = _likeness(a.characters[word.start : word.end], b.characters[other.start : other.end])
                if credit > best:
                    best, partner = credit, at
        if best:
            word.credit = theirs[partner].credit = best


class _Tally(NamedTuple):
    """One value's words after alignment. Weights leave out the words that were found in another field."""

    shared: float
    total: float
    rarest: float
    loose: int
    """Words of any importance that nothing explains."""
    loose_roles: int
    shortened: bool
    moved: bool


@inner
def _tally(words: Array, alphabetic: bool) -> _Tally:
    shared = total = rarest = 0.0
    loose = roles = letters = loose_letters = 0
    shortened = moved = False
    for word in words:
        weight = word.weight * (_MINOR_WEIGHT if word.role & MINOR else 1.0)
        if word.credit != 0 and word.credit != _SHORTENED_CREDIT:
            rarest = max(rarest, word.weight)
        letter = alphabetic and word.end - word.start == 1 and not word.role & DIGITS
        letters += letter
        if word.credit == _ELSEWHERE:
            moved = True
            continue
        total += weight
        shared += weight * word.credit
        shortened |= word.credit == _SHORTENED_CREDIT
        if word.credit == 0:
            loose += not word.role & MINOR
            loose_letters += letter
            roles |= word.role
    if loose_letters and letters <= 2:  # A lone letter names one of a series. Many are people's initials.
        roles |= MARKER
    return _Tally(shared, total, rarest, loose, roles, shortened, moved)


@inner
def _compare_words(
    a: Sheet, x: Any, b: Sheet, y: Any, kind: int, relevance: float
) -> tuple[Level, Clash, float, float]:
    """The level, the clash, the similarity, and the weight of the rarest shared word."""
    _align(a, x, b, y)
    ours = _tally(a.words[x.first : x.last], a.characters[x.start] < _FIRST_IDEOGRAPH)
    theirs = _tally(b.words[y.first : y.last], b.characters[y.start] < _FIRST_IDEOGRAPH)
    rarest = min(ours.rarest, theirs.rarest)
    both = ours.loose_roles & theirs.loose_roles
    length = max(x.end - x.start, y.end - y.start)
    distance = edits(a.characters[x.start : x.end], b.characters[y.start : y.end])
    similarity = relevance
    if ours.shared:
        similarity = max(relevance, math.sqrt(ours.shared * theirs.shared / (ours.total * theirs.total)))
    clash = Clash.NONE
    if both & GENERATION:
        return _by_similarity(similarity), Clash.GENERATION, similarity, rarest
    if both & MARKER and distance:
        clash = Clash.SERIAL
        if kind == Kind.ADDRESS and (distance == 1 or similarity < 0.4):
            clash = Clash.SLIGHT if distance == 1 else Clash.OUTRIGHT
        return Level.MISSPELLED if distance == 1 else _by_similarity(similarity), clash, similarity, rarest
    if distance <= (length >= 4) + (length >= 12) and not (ours.loose_roles | theirs.loose_roles) & GENERATION:
        return Level.MISSPELLED, clash, max(similarity, 1 - distance / length), rarest
    if not ours.shared and (ours.moved or theirs.moved) and not (ours.loose and theirs.loose):
        return Level.MOVED, clash, _SHORTENED_CREDIT, max(ours.rarest, theirs.rarest)
    if ours.shared and not ours.loose and not theirs.loose and not ours.shortened:
        return Level.MISSPELLED, clash, similarity, rarest
    if ours.shared and not (ours.loose and theirs.loose) and (similarity > 0.6 or kind == Kind.PERSON):
        return Level.CONTAINED, clash, similarity, rarest
    named = kind in (Kind.PERSON, Kind.CATEGORY) or (kind == Kind.ADDRESS and similarity < 0.4)
    if named and distance > 1 + (length > 4):
        clash = Clash.OUTRIGHT
    if distance <= 2 and length > 2 * distance:
        similarity = max(similarity, 1 - distance / length)
    return _by_similarity(similarity), clash, similarity, rarest


@inner
def _by_similarity(similarity: float) -> Level:
    if similarity >= 0.5:
        return Level.CLOSE if similarity >= 0.7 else Level.SIMILAR
    return Level.DISTANT if similarity >= 0.25 else Level.DIFFERENT


@inner
def _compare_numbers(a: Sheet, x: Any, b: Sheet, y: Any) -> tuple[Level, Clash, float]:
    """Unequal quantities always clash, though near ones, such as two shops' prices, say a little for a match."""
    ours, theirs = a.words[x.first], b.words[y.first]
    if not ours.role & theirs.role & DIGITS:
        return Level.DIFFERENT, Clash.OUTRIGHT, 0.0
    first, second = number_of(ours, a) + 0.5, number_of(theirs, b) + 0.5
    ratio = min(first, second) / max(first, second)
    return Level.SIMILAR if ratio > 0.8 else Level.DISTANT if ratio > 0.5 else Level.DIFFERENT, Clash.OUTRIGHT, ratio


@inner
def _compare_codes(left: Array, right: Array, kind: int, relevance: float) -> tuple[Level, Clash]:
    """Dates, codes, phones and e-mail addresses. People have several of the last two, so those never clash."""
    short, long = (left, right) if len(left) <= len(right) else (right, left)
    if kind == Kind.PHONE and len(short) >= PHONE_TAIL and edits(short, long[len(long) - len(short) :]) == 0:
        return Level.CONTAINED, Clash.NONE
    if kind == Kind.DATE and _same_day(short, long):
        return Level.CONTAINED, Clash.NONE
    distance, clashes = edits(left, right), kind in (Kind.DATE, Kind.CODE)
    if distance == 1:
        return Level.MISSPELLED, Clash.SLIGHT if clashes else Clash.NONE
    if distance == 2 and len(short) > 5:
        return Level.CLOSE, Clash.SLIGHT if clashes else Clash.NONE
    if not clashes:
        return _by_similarity(relevance) if kind == Kind.EMAIL else Level.DIFFERENT, Clash.NONE
    return Level.DIFFERENT, Clash.SLIGHT if kind == Kind.DATE and len(short) != len(long) else Clash.OUTRIGHT


@inner
def _same_day(short: Array, long: Array) -> bool:
    """A date against its year alone, or against itself with day and month exchanged."""
    if len(long) != 8 or len(short) not in (4, 8) or edits(short[:4], long[:4]):
        return False
    return len(short) == 4 or edits(short[4:6], long[6:]) + edits(short[6:], long[4:6]) == 0
