"""Yes and no, as exports spell them.

>>> [truth(text) for text in ("TRUE", " y ", "0", "", "2025-01-31")]
[True, True, False, False, None]
"""

from tamis.text.lexicon import NULL_MARKERS
from tamis.text.normalise import fold

_TRUE = "true t yes y 1 1.0 -1 x on ja wahr oui vrai si verdadero vero sim да истина"
_FALSE = "false f no n 0 0.0 off nein falsch non faux falso nao нет ложь"
_MEANINGS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(("", *_FALSE.split(), *NULL_MARKERS), False)


def truth(text: str | None) -> bool | None:
    """A blank is false. None is for a text that is neither."""
    return _MEANINGS.get(fold(text or "").strip())
