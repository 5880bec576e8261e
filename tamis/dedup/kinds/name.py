"""Short names of things and places, in which every word matters."""

import re

from tamis.dedup.kinds.column import Column
from tamis.dedup.kinds.text import Text
from tamis.dedup.tokens.layout import ACRONYM_KEY

_INITIALS = r"\b[a-z](?:(?:[.&-] ?| & | )[a-z]\b)+"
_SPACED = re.compile(rf"(?<!'){_INITIALS}")


class Name(Text):
    name = like = "name"
    blocking = Text.blocking | ACRONYM_KEY
    irregular = rf"{Text.irregular}|(?:^|[^a-z])[a-z][.& -]+[a-z](?:[^a-z]|$)"

    @classmethod
    def recognise(cls, column: Column) -> float:
        return 0.2 * (column.share(lambda words: len(words) <= 5) > 0.75)

    def normalise(self, value: str) -> str:
        """Initials become one word, which keeps their order: K-R-T is KRT, and not T-R-K."""
        return _SPACED.sub(lambda found: "".join(filter(str.isalpha, found[0])), super().normalise(value))
