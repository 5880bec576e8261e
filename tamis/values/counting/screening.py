"""What is left alone: values that are not made of words, and fields of codes, dates or prose.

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
_CODE = re.compile(r"\S*[\d_]\S*|[A-Z]{1,3}|[A-Z]{2,3}-[A-Z]{1,3}|[a-z\d-]+(\.[a-z\d-]+)+|\S*/\S*/\S*")
_SENTENCE = re.compile(r"(\S+\s+){3,}\w*[^\W\dA-Z_]{2}[.!?]")
_DATE_WORDS = {*MONTHS, "am", "pm", "utc", "gmt", "de", "of", "at", "mon", "tue", "wed", "thu", "fri", "sat", "sun"}
_PROSE_WORDS = 8
_SAMPLE = 1_000


def is_wordy(value: str) -> bool:
    """Whether a value could be corrected, or be a correction."""
    if len(value) > LONGEST or not _wordy(value) or _address(value):
        return False
    return value.strip().lower() not in _NOT_WORDS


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
    return not (is_prose or mostly(_CODE.fullmatch) or mostly(_is_date))


def _is_sentence(value: str) -> bool:
    return bool(_SENTENCE.fullmatch(value)) and sum(word.islower() for word in value.split()) >= 3


def _is_date(value: str) -> bool:
    parts = words(value)
    return any(part[0].isdigit() for part in parts) and all(part[0].isdigit() or part in _DATE_WORDS for part in parts)
