"""Compare two values made of words, by giving each word a partner: an equal one, a misspelling or a shortening."""

import math
from typing import Any, NamedTuple

from tamis.arrays import Array
from tamis.dedup.counterparts import has_counterparts
from tamis.dedup.edits import edits
from tamis.dedup.evidence import Clash, Level
from tamis.dedup.kinds import Kind
from tamis.dedup.reading import DIGITS, EDITION, GENERATION, MAILBOX, MARKER, MINOR, SIGN, Sheet
from tamis.kernels import inner

_MISSPELLED_CREDIT, _SHORTENED_CREDIT, _ELSEWHERE = 0.9, 0.7, -1.0
"""What a word earns of its weight; an equal partner earns 1. The last marks a word found only in another field."""
_MOST_LOOSE_PAIRS = 100
"""Where more pairs of words than this are left without an equal partner, likeness is not looked for."""
_MINOR_WEIGHT = 0.3
_FIRST_IDEOGRAPH = 0x3000


@inner
def spot_shared(ours: Array, theirs: Array, marks: Array) -> None:
    """Start each word with no credit, or as found somewhere in the other record.

    Short words meet by chance. A name in an e-mail address has not changed fields: it may be the spouse's.
    """
    for word in theirs:
        marks[word.hash & (len(marks) - 1)] |= not word.role & MAILBOX
    for word in ours:
        word.credit = _ELSEWHERE if marks[word.hash & (len(marks) - 1)] and word.end - word.start > 2 else 0.0
    for word in theirs:
        marks[word.hash & (len(marks) - 1)] = 0


@inner
def likeness(left: Array, right: Array) -> float:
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
                credit = likeness(a.characters[word.start : word.end], b.characters[other.start : other.end])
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
def compare_words(a: Sheet, x: Any, b: Sheet, y: Any, kind: int, relevance: float) -> tuple[Level, Clash, float, float]:
    """The level, the clash, the similarity, and the weight of the rarest shared word."""
    _align(a, x, b, y)
    ours = _tally(a.words[x.first : x.last], a.characters[x.start] < _FIRST_IDEOGRAPH)
    theirs = _tally(b.words[y.first : y.last], b.characters[y.start] < _FIRST_IDEOGRAPH)
    rarest = min(ours.rarest, theirs.rarest)
    both, either = ours.loose_roles & theirs.loose_roles, ours.loose_roles | theirs.loose_roles
    sequel = either & (EDITION if kind == Kind.ADDRESS else EDITION | DIGITS)
    other_edition = sequel and ours.shared and ours.loose + theirs.loose == 1
    length = max(x.end - x.start, y.end - y.start)
    distance = edits(a.characters[x.start : x.end], b.characters[y.start : y.end])
    similarity = relevance
    if ours.shared:
        similarity = max(relevance, math.sqrt(ours.shared * theirs.shared / (ours.total * theirs.total)))
    clash = Clash.NONE
    if both & GENERATION:
        return by_similarity(similarity), Clash.GENERATION, similarity, rarest
    if (both & MARKER and distance) or both & DIGITS or either & SIGN or other_edition:
        clash = Clash.SERIAL
        if kind == Kind.ADDRESS and (distance == 1 or similarity < 0.4):
            clash = Clash.SLIGHT if distance == 1 else Clash.OUTRIGHT
        return Level.MISSPELLED if distance <= 1 else by_similarity(similarity), clash, similarity, rarest
    if distance and has_counterparts(a, x, b, y, kind == Kind.PERSON, distance):
        clash = Clash.SLIGHT
    if distance <= (length >= 4) + (length >= 12) and not either & GENERATION:
        return Level.MISSPELLED, clash, max(similarity, 1 - distance / length), rarest
    if not ours.shared and (ours.moved or theirs.moved) and not (ours.loose and theirs.loose):
        return Level.MOVED, clash, _SHORTENED_CREDIT, max(ours.rarest, theirs.rarest)
    if ours.shared and not ours.loose and not theirs.loose and not ours.shortened:
        return Level.MISSPELLED, clash, similarity, rarest
    if ours.shared and not (ours.loose and theirs.loose) and (similarity > 0.6 or kind == Kind.PERSON):
        if kind == Kind.PERSON and ours.loose + theirs.loose and min(x.last - x.first, y.last - y.first) == 1:
            return Level.SIMILAR, clash, similarity, rarest  # A surname alone is what relatives have in common.
        return Level.CONTAINED, clash, similarity, rarest
    named = kind in (Kind.PERSON, Kind.CATEGORY) or (kind == Kind.ADDRESS and similarity < 0.4)
    if named and distance > (1 + (length > 4) if a.characters[x.start] < _FIRST_IDEOGRAPH else 0):
        clash = Clash.OUTRIGHT
    if distance <= 2 and length > 2 * distance:
        similarity = max(similarity, 1 - distance / length)
    return by_similarity(similarity), clash, similarity, rarest


@inner
def by_similarity(similarity: float) -> Level:
    if similarity >= 0.5:
        return Level.CLOSE if similarity >= 0.7 else Level.SIMILAR
    return Level.DISTANT if similarity >= 0.25 else Level.DIFFERENT
