"""Amounts and measures, with or without a unit: .25 is 0.25, and 500ml is 0.5 L."""

import math
import re
from decimal import Decimal

from tamis.arrays import Array
from tamis.dedup.compare.characters import number_in, same
from tamis.dedup.compare.vector import Pairs, set_equal, settle_plain
from tamis.dedup.kinds.column import Column
from tamis.dedup.kinds.protocol import Kind
from tamis.dedup.tokens.layout import VALUE_KEY, Splitting
from tamis.dedup.tokens.tokenising import spelling
from tamis.kernels import lean_kernel
from tamis.text.quantities import in_base_units

_DIGITS = r"(?:\d{1,3}(?:[ ,.']\d{3}){1,5}(?:[.,]\d{1,9})?|\d{0,15}[.,]\d{1,20}|\d{1,15})"
_CURRENCY = r"\$|eur|usd|gbp|chf|y=|rs\.?|l(?=\d)"
_AMOUNT = re.compile(rf"([-+]?) ?({_CURRENCY})? ?(-?)({_DIGITS}) ?([a-z$%]{{1,6}})?\.?")
_DURATION = r"(\d{1,3}):(\d\d)"
_ROUNDING, _AT_MOST = 0.999, 0.9
"""Fractions in this ratio may be one measurement, rounded or repeated."""


class Number(Kind):
    name = like = "number"
    splitting = Splitting.VERBATIM
    blocking = VALUE_KEY
    irregular = r"[^\d.]|^\.|^0\d|\.\d*0$|\.\d{3}$|\.$"

    @classmethod
    def recognise(cls, column: Column) -> float:
        return 0.6 * (column.matching(rf"{_AMOUNT.pattern}|{_DURATION}") > 0.7)

    @classmethod
    def fit(cls, column: Column, records: int) -> float:
        """1 where the decimal mark is a comma, so that 1.200 is twelve hundred."""
        return float(column.matching(r".*\d,\d\d?(?:\D.*)?") > column.matching(r".*\.\d\d?(?:\D.*)?"))

    def normalise(self, value: str) -> str:
        """A plain decimal, and after it any unit or currency."""
        if duration := re.fullmatch(_DURATION, value):
            return str(60 * int(duration[1]) + int(duration[2]))
        if not (found := _AMOUNT.fullmatch(value)):
            return value
        amount = f"{Decimal(self._plain(found[4])).normalize():f} {found[5] or found[2] or ''}"
        return "-" * ("-" in found[1] + found[3]) + in_base_units(amount).strip()

    def _plain(self, digits: str) -> str:
        *groups, last = re.split(r"[ ,.']", digits)
        marks = re.findall(r"[ ,.']", digits)
        is_grouping = len(last) == 3 and len(set(marks)) == 1 and (len(marks) > 1 or marks[0] != ".,"[int(self.fitted)])
        return (
            "".join(groups) + last
            if not marks or (is_grouping and groups[0].strip("0"))
            else f"{''.join(groups)}.{last}"
        )

    def compare_all(self, pairs: Pairs, field: int, extra: int, out: Array) -> None:
        _compare(pairs, field, out)


@lean_kernel
def _compare(pairs: Pairs, field: int, out: Array) -> None:
    tokens = pairs.tokens
    for pair in range(len(out)):
        x, y, vector = tokens.cells[pairs.left[pair], field], tokens.cells[pairs.right[pair], field], out[pair]
        if settle_plain(x, y, vector):
            continue
        left, right = spelling(tokens, tokens.words[x.first]), spelling(tokens, tokens.words[y.first])
        if same(left, right) and min(x.last - x.first, y.last - y.first) == 1:  # One leaves its unit out.
            set_equal(min(x.rarity, y.rarity), vector)
            continue
        ours, theirs = number_in(left), number_in(right)
        is_comparable = ours * theirs > 0 and not same(left, right)
        ratio = min(abs(ours), abs(theirs)) / max(abs(ours), abs(theirs)) if is_comparable else 0.0
        vector.gap = 1 + math.log10(max(1 - ratio, 1e-4)) / 4
        vector.similarity, vector.containment = _AT_MOST * ratio * math.sqrt(1 - vector.gap), ratio
        vector.loose_least, vector.loose_most = min(x.rarity, y.rarity), max(x.rarity, y.rarity)
        vector.slip = ratio > _ROUNDING and bool(ours % 1 or theirs % 1)
        vector.outright = not vector.slip
