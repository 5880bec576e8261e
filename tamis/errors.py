"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class TamisError(Exception):
    """Unusable input, settings or state. The message says where, what was expected and how to mend it."""


def suggestion(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name.

    >>> suggestion("Emial", ["name", "email"])
    'Did you mean "email"?'
    """
    folded = {name.casefold(): name for name in valid}
    nearest = get_close_matches(wrong.casefold(), folded, n=1, cutoff=0)
    return f'Did you mean "{folded[nearest[0]]}"?' if nearest else ""
