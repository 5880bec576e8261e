"""The kinds of field: the built-in ones, a file each, and those that users add."""

from functools import cache

from tamis.dedup.kinds.address import Address
from tamis.dedup.kinds.category import Category
from tamis.dedup.kinds.code import Code, Literal
from tamis.dedup.kinds.column import Column
from tamis.dedup.kinds.date import Date
from tamis.dedup.kinds.email import Email
from tamis.dedup.kinds.name import Name
from tamis.dedup.kinds.number import Number
from tamis.dedup.kinds.organisation import Organisation
from tamis.dedup.kinds.person import Person
from tamis.dedup.kinds.phone import Phone
from tamis.dedup.kinds.place import Place
from tamis.dedup.kinds.protocol import Kind, Role
from tamis.dedup.kinds.tags import Tags
from tamis.dedup.kinds.text import Text
from tamis.errors import TamisError

__all__ = ["TRAINED", "Column", "Kind", "Role", "kinds", "recognise", "register_kind"]

_BUILT_IN: tuple[type[Kind], ...] = (
    Text,
    Name,
    Person,
    Organisation,
    Address,
    Category,
    Tags,
    Email,
    Phone,
    Date,
    Number,
    Code,
    Place,
    Literal,
)
TRAINED = tuple(kind.name for kind in _BUILT_IN if kind.like == kind.name)
"""The kinds that the matcher has weights for."""


@cache
def kinds() -> dict[str, type[Kind]]:
    """Every kind by name, with those that installed packages offer under the entry point `tamis.kinds`."""
    from importlib.metadata import entry_points

    offered = (_checked(point.load()) for point in entry_points(group="tamis.kinds"))
    return {kind.name: kind for kind in (*_BUILT_IN, *offered)}


def register_kind(kind: type[Kind]) -> type[Kind]:
    """Add a kind for the rest of this process. It can be used as a decorator."""
    kinds()[_checked(kind).name] = kind
    return kind


def recognise(column: Column) -> type[Kind]:
    """The surest kind; of equals, the first by name."""
    return min(kinds().values(), key=lambda kind: (-kind.recognise(column), kind.name)) if column.words else Text


def _checked(kind: type[Kind]) -> type[Kind]:
    if not (isinstance(kind, type) and issubclass(kind, Kind) and getattr(kind, "name", None)):
        raise TamisError(f"Expected {kind!r} to be a subclass of tamis.Kind that has a name.")
    if kind.name in (own.name for own in _BUILT_IN):
        raise TamisError(f'"{kind.name}" is a built-in kind. Give {kind.__name__} another name.')
    if kind.like not in TRAINED:
        raise TamisError(f"Expected {kind.__name__}.like to be one of {', '.join(TRAINED)}.")
    return kind
