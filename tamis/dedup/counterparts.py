"""Tell a slip from a small difference that makes another thing: Eric and Erin, UK and US, salted and unsalted."""

import math
from typing import Any

from tamis.arrays import Array
from tamis.dedup.edits import edits
from tamis.dedup.reading import DIGITS, MAILBOX, MINOR, NAME, Sheet
from tamis.kernels import inner

_MOST_PAIRS = 4
"""Where more pairs of words than this are unequal, the values differ by more than one small thing."""
_SHORT = 3
_FEMININE = (ord("a"), ord("\N{CYRILLIC SMALL LETTER A}"))
_IN_USE, _ALIKE_IN_USE = 5, math.log(10)
"""Two words are both names when each has this many holders, and neither has ten times the other's."""


@inner
def has_counterparts(a: Sheet, x: Any, b: Sheet, y: Any, is_name: bool, distance: int) -> bool:
    """Whether two aligned values differ in a word that is as likely meant as mistyped."""
    ours, theirs = a.words[x.first : x.last], b.words[y.first : y.last]
    if _unequal(ours) * _unequal(theirs) > _MOST_PAIRS:
        return False
    for word in ours:
        for other in theirs:
            if max(word.credit, other.credit) == 1 or (word.role | other.role) & (DIGITS | MINOR):
                continue
            left, right = a.characters[word.start : word.end], b.characters[other.start : other.end]
            slips = edits(left, right)
            if len(ours) == len(theirs) and _is_other_word(left, right, slips):
                return True
            if is_name and (word.credit > 0 or slips == 1) and _is_other_name(a, word, b, other, slips):
                return True
            if is_name and distance == slips == 2 and word.credit <= 0:  # Too many slips for so short a word.
                return True
    return False


@inner
def _unequal(words: Array) -> int:
    count = 0
    for word in words:
        count += word.credit < 1
    return count


@inner
def _is_other_word(left: Array, right: Array, slips: int) -> bool:
    """A very short word with another letter, or a long one with a syllable more."""
    if len(left) == len(right):
        return slips == 1 and (1 < len(left) <= _SHORT)
    return slips == 2 == abs(len(left) - len(right)) and min(len(left), len(right)) > _SHORT + 2


@inner
def _is_other_name(a: Sheet, word: Any, b: Sheet, other: Any, slips: int) -> bool:
    """One is the other's feminine form, or both are known for names: listed, in common use, or in a mailbox too."""
    if min(word.end - word.start, other.end - other.start) < _SHORT:
        return False
    if slips == 1 and _is_feminine(a.characters[word.start : word.end], b.characters[other.start : other.end]):
        return True
    in_use = min(word.holders, other.holders) >= _IN_USE and abs(word.weight - other.weight) < _ALIKE_IN_USE
    in_mailboxes = slips == 1 and _in_mailbox(word, a) and _in_mailbox(other, b)
    return bool(word.role & other.role & NAME or (slips <= 2 and in_use) or in_mailboxes)


@inner
def _is_feminine(left: Array, right: Array) -> bool:
    """Mario and Maria, or Daniel and Daniela. Not Nora and Norah, nor last letters that changed places."""
    is_swap = left[-1] == right[-2] and left[-2] == right[-1]
    return (left[-1] in _FEMININE) != (right[-1] in _FEMININE) and left[-1] != ord("h") != right[-1] and not is_swap


@inner
def _in_mailbox(word: Any, sheet: Sheet) -> bool:
    for cell in sheet.cells:
        for other in sheet.words[cell.first : cell.last]:
            if other.role & MAILBOX and other.hash == word.hash:
                return True
    return False
