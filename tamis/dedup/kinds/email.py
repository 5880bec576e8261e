"""E-mail addresses: one or several, bare or with a display name."""

import re

from tamis.arrays import Array
from tamis.dedup.compare.codes import compare_codes
from tamis.dedup.compare.vector import Pairs
from tamis.dedup.kinds.column import Column
from tamis.dedup.kinds.protocol import Kind
from tamis.dedup.tokens.layout import GRAM_KEYS, WORD_KEYS, Splitting

_ADDRESS = re.compile(r"""[^\s<>()\[\],;:|"/@]{1,100}@[^\s<>()\[\],;:|"'/@]+""")


class Email(Kind):
    name = like = "email"
    may_be_event = False
    vetoes = ()  # People have several.
    splitting = Splitting.VERBATIM
    blocking = WORD_KEYS | GRAM_KEYS
    has_fillers = True
    irregular = r"""[\s<>(\[,;:|"/]"""

    @classmethod
    def recognise(cls, column: Column) -> float:
        return 0.9 * (column.matching(r".{0,60}[\w.]@[\w-]+\.\w.{0,200}") > (0.3 if "email" in column.hints else 0.6))

    def normalise(self, value: str) -> str:
        return " ".join(address.strip("'.") for address in _ADDRESS.findall(value)) or "".join(value.split())

    def compare_all(self, pairs: Pairs, field: int, extra: int, out: Array) -> None:
        compare_codes(pairs, field, 0, False, out)
