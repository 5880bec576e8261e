"""Phone numbers: one or several, with or without their country, area and trunk prefix."""

import re

from tamis.arrays import Array
from tamis.dedup.compare.codes import compare_codes
from tamis.dedup.compare.vector import Pairs
from tamis.dedup.kinds.column import Column
from tamis.dedup.kinds.protocol import Kind
from tamis.dedup.tokens.layout import GRAM_KEYS, WORD_KEYS, Splitting

_ASIDES = re.compile(r"\(0\)|(?<=\d{3}) ?(?:x|ext\.?|extension|#) ?\d{1,6}\b|(?<=\d{7})\.0$")
_BETWEEN = re.compile(r"[;,|\n]|\b(?:or|and)\b")
_ONE = r"\+?[\d(][\d ()./-]{5,22}\d(?: ?(?:x|ext\.?) ?\d{1,6})?"


class Phone(Kind):
    name = like = "phone"
    may_be_event = False
    vetoes = ()  # People have several.
    splitting = Splitting.JOINED
    blocking = WORD_KEYS | GRAM_KEYS
    tail = 7
    has_fillers = True
    irregular = r"[^\d ().+-]|\(0\)|\.0$"

    @classmethod
    def recognise(cls, column: Column) -> float:
        """Long runs of digits that are written in groups, or that the header calls phones."""
        if "phone" in column.hints:
            return 0.85 * (column.share(lambda words: sum(len(word) for word in words if word.isdigit()) >= 6) > 0.5)
        is_listed = column.matching(rf'\[?"?{_ONE}(?:"? ?[;,|/] ?"?{_ONE})*"?\]?') > 0.7
        is_long = column.share(lambda words: len(words) > 1 and 9 <= len("".join(words)) <= 28) > 0.5
        is_decimal = column.matching(r"\d+[.,]\d+") > 0.5
        return 0.7 * (is_listed and is_long and not is_decimal and "identifier" not in column.hints)

    def normalise(self, value: str) -> str:
        if re.fullmatch(r"\d[.,]\d+e\+\d+", value):  # A spreadsheet has rounded it.
            return ""
        parts = _BETWEEN.split(_ASIDES.sub("", value))
        numbers = [number for part in parts for number in _without_slashes(part)]
        return ";".join(filter(None, numbers))

    def compare_all(self, pairs: Pairs, field: int, extra: int, out: Array) -> None:
        compare_codes(pairs, field, self.tail, True, out)


def _without_slashes(text: str) -> list[str]:
    """A slash parts two whole numbers, or else an area code from its number."""
    pieces = ["".join(filter(str.isdigit, piece)) for piece in text.split("/")]
    return pieces if min(map(len, pieces)) >= Phone.tail else ["".join(pieces)]
