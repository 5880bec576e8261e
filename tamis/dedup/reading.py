"""Lay a stored record out for comparison: its cells, their words and its N-grams, each read as its kind asks.

Abbreviations become their full words, titles and placeholders vanish, and a date or a phone becomes plain digits.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Array
from tamis.dedup.corpus import CELL, LONGEST_CELL, SPACE, Text
from tamis.dedup.hashing import find, hash_span, hash_word, mix, table
from tamis.dedup.kinds import Kind
from tamis.kernels import inner
from tamis.text import lexicon

GRAM_BITS = 18
GRAM_LENGTH = 3
_LONGEST_UNIT = 3
"""A word this short after a number is taken for its unit: kg, GB, mcg."""
PHONE_TAIL = 7
"""The digits of a phone number that remain without its country and area."""

# A word's roles, as bits. The bits from MONTH up hold a month's number.
DIGITS, MARKER, EDITION, SIGN, CURRENCY, GENERATION, MINOR, NAME, MAILBOX = (1 << bit for bit in range(9))
TITLE, MALE, FEMALE, ORDINAL, BLANK, FILLER, MONTH = (1 << bit for bit in range(9, 16))

FIELD = np.dtype([("kind", "i8"), ("month_first", "?"), ("binding", "?")], align=True)
_WORD = np.dtype(
    [
        ("hash", "i8"),
        ("start", "i8"),
        ("end", "i8"),
        ("role", "i8"),
        ("holders", "i8"),
        ("weight", "f8"),
        ("credit", "f8"),
    ],
    align=True,
)
_CELL = np.dtype(
    [("hash", "i8"), ("first", "i8"), ("last", "i8"), ("start", "i8"), ("end", "i8"), ("aside", "i8")], align=True
)


class Guide(NamedTuple):
    """How to read records."""

    slots: Array
    """For each stored field, its place among the compared ones, or -1."""
    fields: Array
    vocabulary: Array
    """Known words and placeholders: hash, the hash to use instead, roles."""


class Sheet(NamedTuple):
    """Working space that holds one record.

    A cell has words `first` to `last` and characters `start` to `end`. Its `aside` stands for a part that may be left
    out but must not differ: a time of day, a currency, or the sex of a title.
    """

    cells: Array
    words: Array
    characters: Array
    grams: Array
    """The N-gram that ends at each character, numbered."""


def blank_sheet(guide: Guide) -> Sheet:
    room = (len(guide.fields) + 1) * (LONGEST_CELL + 32)
    cells = np.zeros(len(guide.fields), _CELL)
    return Sheet(cells, np.empty(room, _WORD), np.empty(room, np.uint16), np.empty(room, np.int32))


def vocabulary(abbreviations: Mapping[str, str], placeholders: Iterable[tuple[int, str]]) -> Array:
    """The built-in words, the user's abbreviations, and each placeholder (as folded words) of a compared field."""
    meanings = lexicon.ABBREVIATIONS | lexicon.NICKNAMES | lexicon.COMPASS_POINTS | lexicon.NUMBER_WORDS
    meanings |= abbreviations
    roles = dict.fromkeys(meanings, 0)
    for role, members in (
        (DIGITS | MARKER, lexicon.NUMBER_WORDS),
        (MARKER, lexicon.SERIES | lexicon.QUALIFIERS | lexicon.EDITIONS),
        (EDITION, lexicon.EDITIONS),
        (SIGN, "+-#"),
        (CURRENCY, lexicon.CURRENCY_SIGNS),
        (NAME, lexicon.LOOKALIKE_NAMES),
        (MALE, lexicon.MASCULINE_TITLES),
        (FEMALE, lexicon.FEMININE_TITLES),
        (GENERATION, lexicon.GENERATIONS),
        (MINOR, lexicon.LEGAL_FORMS | lexicon.STREET_WORDS),
        (TITLE, lexicon.TITLES),
        (ORDINAL, ["st", "nd", "rd", "th", "ra", "ro", "da", "do", "er", "ta", "to"]),
        (BLANK, ["".join(filter(str.isalnum, marker)) for marker in lexicon.NULL_MARKERS if len(marker) > 2] + ["na"]),
        (FILLER, lexicon.FILLERS),
        *((MONTH * int(number), [name]) for name, number in lexicon.MONTHS.items()),
    ):
        for word in members:
            roles[word] = roles.get(word, 0) | role
    inherited = {word: role | (roles.get(meanings.get(word, ""), 0) & MINOR) for word, role in roles.items()}
    entries = {hash_word(word): (hash_word(meanings.get(word, word)), role) for word, role in inherited.items()}
    for slot, value in placeholders:
        entries[mix(hash_word(value.replace(" ", "")), slot)] = 0, BLANK
    return table(entries)


@inner
def read(text: Text, row: int, guide: Guide, sheet: Sheet) -> tuple[int, int]:
    """Lay a row out on the sheet. Returns its numbers of words and of characters."""
    for slot in range(len(sheet.cells)):
        cell = sheet.cells[slot]
        cell.first = cell.last = cell.start = cell.end = cell.hash = cell.aside = 0
    at, end = text.starts[row], text.starts[row + 1]
    field = words = size = 0
    while at < end:
        stop = at
        while text.characters[stop] != CELL:
            stop += 1
        slot = guide.slots[field]
        if slot >= 0 and stop > at:
            cell = sheet.cells[slot]
            cell.first, cell.start = words, size
            _read_cell(text.characters[at : min(stop, at + 2 * LONGEST_CELL)], slot, guide, sheet)
            words, size = cell.last, cell.end
        at = stop + 1
        field += 1
    return words, size


@inner
def _read_cell(source: Array, slot: int, guide: Guide, sheet: Sheet) -> None:
    cell, field = sheet.cells[slot], guide.fields[slot]
    _split(source, guide.vocabulary, field.kind <= Kind.CATEGORY or field.kind == Kind.DATE, cell, sheet)
    spelled = hash_span(sheet.characters, cell.start, cell.end)
    known = guide.vocabulary
    blank = (known[find(known, spelled), 2] | known[find(known, mix(spelled, slot)), 2]) & BLANK
    if field.kind == Kind.DATE:
        _spell_date(cell, sheet, field.month_first)
    elif field.kind == Kind.PHONE:
        _spell_phone(cell, sheet)
    elif field.kind == Kind.NUMBER:
        _drop_empty_fraction(cell, sheet)
    elif field.kind == Kind.EMAIL:
        for word in sheet.words[cell.first : cell.last]:
            word.role |= MAILBOX
    if blank or cell.end == cell.start or (field.kind >= Kind.EMAIL and _is_filler(cell, sheet, field.kind, known)):
        cell.last, cell.end = cell.first, cell.start
        return
    cell.hash = mix(_value_hash(cell, sheet, field.kind), slot)
    window = 0
    for at in range(cell.start, cell.end):
        window = ((window << 16) | sheet.characters[at]) & ((1 << 16 * GRAM_LENGTH) - 1)
        sheet.grams[at] = mix(window, 0) & ((1 << GRAM_BITS) - 1)


@inner
def _split(source: Array, known: Array, is_prose: bool, cell: Any, sheet: Sheet) -> None:
    """Copy the words. Prose loses leading titles and the endings of ordinals. Leading zeros do not change a hash."""
    count, size, start, state = cell.first, cell.start, cell.start, 0
    for at in range(len(source)):
        character = source[at]
        if character != SPACE:
            if size - cell.start > LONGEST_CELL + 16:
                break
            sheet.characters[size] = character
            size += 1
            state = mix(state, character) if state or character != ord("0") else 0
            continue
        entry = find(known, state)
        role = known[entry, 2] | (DIGITS | MARKER if ord("0") <= sheet.characters[start] <= ord("9") else 0)
        if count == cell.first:
            silent = role & TITLE and at + 1 < len(source)
            cell.aside |= role & (MALE | FEMALE) * is_prose
        else:
            after_number = sheet.words[count - 1].role & DIGITS
            silent = role & ORDINAL and after_number
            if after_number and size - start <= _LONGEST_UNIT and sheet.characters[start] < 128:
                role |= MARKER
        if role & CURRENCY:
            cell.aside, size = sheet.characters[start], start
        elif silent and is_prose:
            size = start
        else:
            word = sheet.words[count]
            word.hash, word.start, word.end, word.role = known[entry, 1] or state, start, size, role
            count += 1
        start, state = size, 0
    cell.last, cell.end = count, start


@inner
def _value_hash(cell: Any, sheet: Sheet, kind: int) -> int:
    """Names and prose are the same in any order of words, numbers in their own order, and codes however spaced."""
    if kind > Kind.EMAIL and kind != Kind.NUMBER:
        return hash_span(sheet.characters, cell.start, cell.end)
    total = numbers = 0
    for at in range(cell.first, cell.last):
        word = sheet.words[at]
        if kind == Kind.EMAIL or (kind == Kind.NUMBER and at > cell.first):  # As written: 1.05 is not 1.5.
            numbers = mix(numbers, hash_span(sheet.characters, word.start, word.end))
        elif word.role & DIGITS:
            numbers = mix(numbers, word.hash)
        else:
            total += word.hash >> 16
    return mix(total, numbers)


@inner
def number_of(word: Any, sheet: Sheet) -> int:
    number = 0
    for at in range(word.start, min(word.end, word.start + 18)):
        number = 10 * number + sheet.characters[at] - ord("0")
    return number


@inner
def _spell_date(cell: Any, sheet: Sheet, month_first: bool) -> None:
    """Rewrite a date as the eight digits of its year, month and day. What is no date keeps its characters."""
    first = second = third = month = count = clock = 0
    for at in range(cell.first, cell.last):
        word = sheet.words[at]
        if word.role >= MONTH:
            month = word.role // MONTH
        elif word.role & DIGITS and count + (month > 0) < 3:
            first, second, third = second, third, number_of(word, sheet)
            count += 1
        elif word.role & DIGITS and clock < 3:
            cell.aside += number_of(word, sheet) * 60 ** (2 - clock)
            clock += 1
    if count + (month > 0) == 3:
        if month:
            year, day = (second, third) if second > 31 else (third, second)
        elif first > 31:
            year, month, day = first, second, third
        elif second > 12 or (month_first and first <= 12):
            year, month, day = third, first, second
        else:
            year, month, day = third, second, first
        if year < 100 and day:  # 00/00/00 stays a run of zeros, which is a filler.
            year += 1900 if year > 30 else 2000
        digits = (year * 100 + month % 100) * 100 + day % 100
        cell.end = cell.start + 8
        for at in range(cell.end - 1, cell.start - 1, -1):
            sheet.characters[at] = ord("0") + digits % 10
            digits //= 10
    _one_word(cell, sheet, cell.start)


@inner
def _spell_phone(cell: Any, sheet: Sheet) -> None:
    """Keep the digits, without the zeros that are dialled first or an extension."""
    size = cell.start
    for at in range(cell.start, cell.end):
        character = sheet.characters[at]
        if ord("0") + (size == cell.start) <= character <= ord("9"):
            sheet.characters[size] = character
            size += 1
        elif character > ord("9") and size - cell.start >= PHONE_TAIL:
            break
    cell.end = size
    _one_word(cell, sheet, max(cell.start, size - PHONE_TAIL))


@inner
def _one_word(cell: Any, sheet: Sheet, start: int) -> None:
    word = sheet.words[cell.first]
    word.hash, word.start, word.end, word.role = hash_span(sheet.characters, start, cell.end), start, cell.end, DIGITS
    cell.last = cell.first + 1


@inner
def _drop_empty_fraction(cell: Any, sheet: Sheet) -> None:
    """119.00 is 119, and 4.50 is 4.5. Three digits may be thousands, and stay."""
    word = sheet.words[cell.last - 1]
    if cell.last - cell.first > 1 and word.end - word.start < 3:
        while word.end > word.start and sheet.characters[word.end - 1] == ord("0"):
            word.end -= 1
        cell.end = word.end
        cell.last -= word.end == word.start


@inner
def _is_filler(cell: Any, sheet: Sheet, kind: int, known: Array) -> bool:
    """A listed mailbox, date or run of digits, or a long code of one character."""
    if kind == Kind.EMAIL:
        mailbox = sheet.words[cell.first]
        return bool(mailbox.role & FILLER) and mailbox.end < cell.end and sheet.characters[mailbox.end] == ord("@")
    lazy = sheet.characters[cell.start] in (ord("0"), ord("9"), ord("x"))
    repeated = kind != Kind.NUMBER and cell.end - cell.start >= (5 if lazy else 7)
    for at in range(cell.start + 1, cell.end):
        repeated &= sheet.characters[at] == sheet.characters[cell.start]
    return repeated or bool(known[find(known, hash_span(sheet.characters, cell.start, cell.end)), 2] & FILLER)
