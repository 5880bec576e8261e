"""What is left alone: values that are not made of words, and fields of codes, tokens, dates or prose.

>>> [is_wordy(value) for value in ("Lyon", "12 Mill Lane", "KX-204", "ada@example.org", "2021-03-04", "5 mg", "N/A")]
[True, True, False, False, False, False, False]
"""

import re
from collections.abc import Callable, Mapping
from itertools import islice

import polars as pl

from tamis.text.lexicon import MONTHS, NULL_MARKERS
from tamis.text.normalise import words

LONGEST = 200
"""A value with more characters is prose."""

# Both patterns are read by `re` and by polars.
_LETTER = r"[^\W\d_]"
_WORDY = rf"{_LETTER}{{3}}|^\D*{_LETTER}\D*$"
_ADDRESS = r"@|://|^www\."
_wordy, _address = re.compile(_WORDY).search, re.compile(_ADDRESS).search

_NOT_WORDS = NULL_MARKERS | {"true", "false"}
_CODE = re.compile(r"\S*[\d_]\S*|[A-Z]{2,3}-[A-Z]{1,3}|[a-z\d-]+(\.[a-z\d-]+)+|\S*/\S*/\S*")
_SHORT_CAPITALS = re.compile(r"[A-Z]{1,3}")
_ENCODED = re.compile(r"\s*(?:[A-Za-z\d+/]{2,}={1,2}|[\da-fA-F-]{16,}|(?=\S*\d\S*?[A-Za-z]\S*?\d)[\w+/.-]{12,})\s*")
"""Base64 with its padding, a digest, or a long token."""
_CASE_TURNS = re.compile(r"(?<=[a-z])[A-Z]|(?<=[A-Z]{2})[a-z]").findall
_SENTENCE = re.compile(r"(\S+\s+){3,}\w*[^\W\dA-Z_]{2}[.!?]")
_DATE_WORDS = {*MONTHS, "am", "pm", "utc", "gmt", "de", "of", "at", "mon", "tue", "wed", "thu", "fri", "sat", "sun"}
_PROSE_WORDS = 8
_SAMPLE = 1_000


def is_wordy(value: str) -> bool:
    """Whether a value could be corrected, or be a correction."""
    if len(value) > LONGEST or not _wordy(value) or _address(value):
        return False
    return value.strip().lower() not in _NOT_WORDS and (value.istitle() or not _is_encoded(value))


def _is_encoded(value: str) -> bool:
    """In such a value every character counts, and so does its case."""
    return " " not in value.strip() and bool(_ENCODED.fullmatch(value) or len(_CASE_TURNS(value)) > 2)


def wordy_cells(values: pl.Series) -> pl.Series:
    """A quick first cut for `is_wordy` over a long column."""
    values = values.filter(~values.str.contains(_ADDRESS))
    values = values.filter(values.str.contains(_WORDY))
    return values.filter(values.str.len_chars() <= LONGEST)


def is_correctable(counts: Mapping[str, int], wordy: int, filled: int) -> bool:
    """Whether a field holds names of things, given its wordy spellings and how many cells are wordy and are filled."""
    if not counts or 2 * wordy < filled:
        return False
    sample = dict(islice(counts.items(), 0, None, 1 + len(counts) // _SAMPLE))
    cells = sum(sample.values())

    def mostly(test: Callable[[str], object]) -> bool:
        return 2 * sum(count for value, count in sample.items() if test(value)) > cells

    seldom_repeats = 2 * len(sample) > cells
    is_prose = mostly(_is_sentence) or (seldom_repeats and mostly(lambda value: len(value.split()) >= _PROSE_WORDS))
    # Short capitals are codes where few values are anything else. Beside United States, US is a name.
    is_short = 2 * sum(bool(_SHORT_CAPITALS.fullmatch(value)) for value in sample) > len(sample)
    is_coded = mostly(lambda value: _is_token(value) or (is_short and _SHORT_CAPITALS.fullmatch(value)))
    return not (is_prose or is_coded or mostly(_is_date))


def _is_token(value: str) -> bool:
    return bool(_CODE.fullmatch(value) or (" " not in value and _CASE_TURNS(value)))


def _is_sentence(value: str) -> bool:
    return bool(_SENTENCE.fullmatch(value)) and sum(word.islower() for word in value.split()) >= 3


def _is_date(value: str) -> bool:
    parts = words(value)
    return any(part[0].isdigit() for part in parts) and all(part[0].isdigit() or part in _DATE_WORDS for part in parts)
