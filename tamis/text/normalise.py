"""Reduce text to what it says, whatever its case, accents or punctuation. Every script is kept.

>>> fold("Kjær CAFÉ")
'kjaer cafe'
>>> words("Казань, ул. Баумана, 5")
['казань', 'ул', 'баумана', '5']
"""

import re
import unicodedata

# Only the accents shared by Latin, Greek and Cyrillic, and the optional vowel points of Hebrew and Arabic. In other
# scripts a combining mark is a vowel or a tone, and dropping it would change the word.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bc\u064b-\u0652\u00ad\u200b\ufeff]+")
_UNDECOMPOSED = {"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ð": "d", "þ": "th", "ł": "l", "ı": "i", "’": "'"}
_LETTERS = re.compile(f"[{''.join(_UNDECOMPOSED)}]")


def fold(text: str) -> str:
    """Drop case, accents, ligatures and width; leave spacing and punctuation."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _LETTERS.sub(lambda letter: _UNDECOMPOSED[letter[0]], bare))


def is_wordlike(character: str) -> bool:
    """Letters, digits and combining marks make words; everything else parts them."""
    return unicodedata.category(character)[0] in "LNM"


class _Spacer(dict[int, int]):
    """A `str.translate` table that turns whatever parts words into a space."""

    def __missing__(self, point: int) -> int:
        self[point] = point if is_wordlike(chr(point)) else ord(" ")
        return self[point]


_SPACER = _Spacer()


def words(text: str) -> list[str]:
    """The folded words of a text, in order."""
    return fold(text).translate(_SPACER).split()
