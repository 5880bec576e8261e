"""Say what is wrong with a setting and what was probably meant, without quoting its value, which may be a secret."""

from pydantic_core import ErrorDetails

from tamis.config import names
from tamis.config.names import Place
from tamis.errors import suggestion

# Pydantic's words for these are Python's, not TOML's.
_EXPECTED = {"tuple_type": "a list", "list_type": "a list", "dict_type": "a table", "model_type": "a table"}


def dotted(place: Place) -> str:
    """
    >>> dotted(("points", "fields", 1))
    'points.fields[1]'
    """
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")


def describe(error: ErrorDetails) -> str:
    """One fault, as a sentence or two."""
    place, kind = error["loc"], error["type"]
    if kind == "extra_forbidden":
        return f"no such setting. {_meant(place)}"
    if kind in _EXPECTED:
        return f"expected {_EXPECTED[kind]}."
    if kind == "literal_error" and (choices := names.choices(place)):
        return f"expected one of {', '.join(choices)}. {suggestion(str(error['input']), choices)}"
    return error["msg"].removeprefix("Value error, ").replace("Input should be", "expected").rstrip(".") + "."


def _meant(place: Place) -> str:
    """A right name in the wrong table is likelier than a misspelling."""
    elsewhere = [f'"{dotted(other)}"' for other in names.settings() if other[-1] == place[-1]]
    if elsewhere:
        return f"Did you mean {' or '.join(elsewhere)}?"
    return suggestion(str(place[-1]), names.names(place[:-1]))
