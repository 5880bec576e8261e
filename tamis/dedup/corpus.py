"""The stored records as folded words, packed into one array of 16-bit characters.

Each word is followed by SPACE and each cell by CELL, in the order of `Corpus.fields`. A record stored before a field
appeared simply has fewer cells. Letters and digits are separate words, and so is every ideograph, since the scripts
that use them leave no spaces.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.arrays import Array, Growing, in_slices
from tamis.kernels import kernel
from tamis.text.lexicon import CURRENCY_SIGNS
from tamis.text.normalise import fold, is_wordlike

CELL, SPACE = 0, 32
LONGEST_CELL = 400
"""Characters of a value that are compared. The rest counts as one word, the same or not."""
MOST_FIELDS = 1000
_PARTING, _LETTER, _DIGIT, _ALONE, _SILENT, _SIGN, _CURRENCY = range(7)
_WITHOUT_CURRENCY = re.compile(f"[{CURRENCY_SIGNS}] ")


class Text(NamedTuple):
    characters: Array
    starts: Array
    """Where each row begins, and where the last one ends."""


class Corpus:
    def __init__(self) -> None:
        self.fields: list[str] = []
        self._characters = Growing(np.uint16)
        self._starts = Growing(np.int64)
        self._starts.extend(np.zeros(1))

    def __len__(self) -> int:
        return len(self._starts) - 1

    @property
    def text(self) -> Text:
        return Text(self._characters.values, self._starts.values)

    def expect(self, names: Iterable[str]) -> None:
        """Give these fields their places, whether or not a record has them yet."""
        self.fields += sorted(set(names) - set(self.fields))[: MOST_FIELDS - len(self.fields)]

    def append(self, fields: pl.DataFrame) -> None:
        self.expect(fields.columns)
        step = max(1, 60_000 // max(1, len(self.fields)))
        for characters, starts in in_slices(
            lambda rows: self.pack(fields.slice(rows.start, step)), fields.height, step
        ):
            self._starts.extend(starts[1:] + len(self._characters))
            self._characters.extend(characters)

    def pack(self, fields: pl.DataFrame) -> Text:
        """The records in stored form, without storing them."""
        present = set(fields.columns)
        columns = [fields[name].to_list() if name in present else [None] * fields.height for name in self.fields]
        cells = [
            "" if cell is None else cell if cell.isascii() else fold(cell)  # The alphabet folds what is ASCII.
            for cell in chain.from_iterable(zip(*columns, strict=True))
        ] or [""] * fields.height
        joined = "\0".join([*cells, ""])
        if joined.count("\0") > len(cells) or max(map(len, cells), default=0) > LONGEST_CELL:
            joined = "\0".join([*map(_bounded, cells), ""])
        points = np.frombuffer(joined.encode("utf-16-le"), np.uint16)
        characters, starts = np.empty(2 * len(points), np.uint16), np.zeros(fields.height + 1, np.int64)
        _split_words(points, *_alphabet(ascii_only=joined.isascii()), max(1, len(self.fields)), characters, starts)
        return Text(characters[: starts[-1]].copy(), starts)

    def cells(self, row: int) -> dict[str, str]:
        """One record's words, by field."""
        characters, starts = self.text
        text = characters[starts[row] : starts[row + 1]].tobytes().decode("utf-16-le", "replace")
        return dict(zip(self.fields, map(str.rstrip, _WITHOUT_CURRENCY.sub("", text).split("\0")), strict=False))


def _bounded(cell: str) -> str:
    cell = cell.strip().replace("\0", " ")
    if len(cell) <= LONGEST_CELL:
        return cell
    rest = f"{zlib.crc32(fold(cell[LONGEST_CELL:]).encode()):x}".translate(str.maketrans("0123456789", "ghijklmnop"))
    return f"{cell[:LONGEST_CELL]} {rest}"


@cache
def _alphabet(*, ascii_only: bool) -> tuple[Array, Array]:
    """For every 16-bit character, the part it plays in a word and what is stored for it."""
    characters = [chr(point) for point in range(128 if ascii_only else 1 << 16)]
    stored = [ord(str(unicodedata.decimal(one)) if one.isdecimal() else one) for one in characters]
    stored = [ord("-") if point == ord("−") else point for point in stored]
    stored[ord("A") : ord("Z") + 1] = range(ord("a"), ord("z") + 1)
    return np.array([_part(one) for one in characters], np.uint8), np.array(stored, np.uint16)


def _part(character: str) -> int:
    if character.isdecimal():
        return _DIGIT
    if character in CURRENCY_SIGNS:
        return _CURRENCY
    if character == "@" or "\u3400" <= character <= "\u9fff":
        return _ALONE
    if is_wordlike(character) or "\ud800" <= character <= "\udfff":
        return _LETTER
    return {"'": _SILENT, "-": _SIGN, "−": _SIGN, "+": _SIGN, "#": _SIGN}.get(character, _PARTING)


@kernel
def _split_words(points: Array, parts: Array, stored: Array, width: int, out: Array, starts: Array) -> None:
    size = cells = 0
    previous = _PARTING
    for at in range(len(points)):
        point = points[at]
        part = int(parts[point])
        if part == _SILENT:
            continue
        if part == _SIGN:  # A sign is a word in "-4", "S10+" and "C#", and mere punctuation elsewhere.
            following = parts[points[at + 1]]
            opens = at == 0 or points[at - 1] <= SPACE or parts[points[at - 1]] == _CURRENCY
            minus = stored[point] == ord("-") and opens and following in (_DIGIT, _CURRENCY)
            plus = stored[point] != ord("-") and previous != _PARTING and following in (_PARTING, _SIGN)
            part = _ALONE if minus or plus else _PARTING
        elif part == _CURRENCY:
            part = _ALONE
        if previous != _PARTING and (part != previous or part == _ALONE):
            out[size] = SPACE
            size += 1
        if part != _PARTING:
            out[size] = stored[point]
            size += 1
        elif point == CELL:
            out[size] = CELL
            size += 1
            cells += 1
            if cells % width == 0:
                starts[cells // width] = size
        previous = part
