"""Kinds of field, recognised from their values and never from their names."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntEnum
from statistics import median

from tamis.text import lexicon


class Kind(IntEnum):
    TEXT = 0
    PERSON = 1
    """A short name, in which every word matters. Places and parts of names behave alike and are counted here."""
    ORGANISATION = 2
    ADDRESS = 3
    CATEGORY = 4
    EMAIL = 5
    PHONE = 6
    DATE = 7
    NUMBER = 8
    CODE = 9


_MONTH = f"(?:{'|'.join(lexicon.MONTHS)})"
_DAY = r"[0-3]?\d(?: (?:st|nd|rd|th))?"
_YEAR = r"(?:[012]\d)?\d\d"
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}} )?(?:[012]\d{{3}} [01]?\d {_DAY}|(?:1[6-9]|20)\d\d[01]\d[0-3]\d|{_DAY} {_DAY} {_YEAR}"
    rf"|{_DAY} (?:de )?{_MONTH} (?:de )?{_YEAR}|{_MONTH} {_DAY} {_YEAR}|\d{{4}} {_MONTH} {_DAY})"
    r"(?: г| (?:t )?\d\d? \d\d(?: \d+)*(?: [a-z]{1,3})?)?"
)
_DIGEST = re.compile("(?=.*[a-f])[0-9a-f]{24,}")
_NUMBER = re.compile(r"(?:- )?\d+(?: \d+){0,2}")
_EXTENSION = re.compile(r"(?<=\d{4}) (?:x|ext) \d{1,5}$")
_STREET_WORDS = lexicon.STREET_WORDS | {"路", "街", "号"}
_INSTITUTIONS = lexicon.LEGAL_FORMS | {"university", "institute", "school", "hospital", "center", "bank", "司"}


def recognise(values: Sequence[str]) -> Kind:
    """The kind of a field, from a sample of its values as folded words. Blanks are left out."""
    values = [_EXTENSION.sub("", value) for value in values]
    sentences = [[lexicon.ABBREVIATIONS.get(word, word) for word in value.split()] for value in values]

    def share(holds: Callable[[list[str]], object]) -> float:
        return sum(bool(holds(words)) for words in sentences) / len(sentences)

    length = median(map(len, sentences))
    if share(lambda words: "@" in words and len(words) < 12) > 0.6:
        return Kind.EMAIL
    if sum(bool(_DATE.fullmatch(value)) for value in values) > 0.7 * len(values):
        return Kind.DATE
    if share(lambda words: _NUMBER.fullmatch(" ".join(words)) or "".join(words).isdigit()) > 0.7:
        return _numeric(values)
    if share(lambda words: is_digest("".join(words))) > 0.7:
        return Kind.CODE
    numbered = share(lambda words: any(map(str.isdigit, words)))
    if numbered > 0.6 and 3 <= length < 15 and share(_STREET_WORDS.intersection) > 0.3:
        return Kind.ADDRESS
    if numbered > 0.7 and length <= 8 and share(lambda words: max(map(_letters, words)) <= 4) > 0.7:
        return Kind.CODE
    if _few(values):
        return Kind.CATEGORY
    if length <= 12 and share(_INSTITUTIONS.intersection) > 0.2:
        return Kind.ORGANISATION
    return Kind.PERSON if share(lambda words: len(words) <= 4) > 0.85 and numbered < 0.2 else Kind.TEXT


def is_digest(value: str) -> bool:
    """Whether a value is a UUID or a hash."""
    return _DIGEST.fullmatch(value.replace(" ", "")) is not None


def is_month_first(values: Sequence[str]) -> bool:
    """Whether a field's dates, such as 03/04/1999, put the month before the day."""
    dates = [
        [int(part) for part in found.groups()] for value in values if (found := re.match(r"(\d\d?) (\d\d?) ", value))
    ]
    return sum(second > 12 for _, second in dates) > sum(first > 12 for first, _ in dates)


def _numeric(values: Sequence[str]) -> Kind:
    """Phones are long and written in groups; codes have one length; quantities have neither."""
    values = [value.removeprefix("- ") for value in values]
    lengths = Counter(len(value.replace(" ", "")) for value in values)
    usual, count = min(lengths.items(), key=lambda item: (-item[1], item[0]))
    grouped = sum(" " in value for value in values) > 0.3 * len(values)
    decimal = sum(value.count(" ") == 1 and value.index(" ") <= 3 for value in values) > 0.7 * len(values)
    if 9 <= usual <= 13 and grouped and not decimal:
        return Kind.PHONE
    return Kind.CODE if usual >= 4 and count > 0.7 * len(values) and not decimal else Kind.NUMBER


def _letters(word: str) -> int:
    return 0 if word.isdigit() else len(word)


def _few(values: Sequence[str]) -> bool:
    """Whether a dozen values cover nearly all records, and there are records enough to tell."""
    return len(values) >= 60 and sum(count for _, count in Counter(values).most_common(12)) > 0.8 * len(values)
