"""The fields that records are compared by, and the columns that are left out, each with its reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from tamis.dedup.kinds import Kind, Role, kinds
from tamis.series import values_of

_SEPARATORS = {"email": "; ", "phone": "; ", "tags": "; ", "code": "; ", "date": "-"}


@dataclass(frozen=True)
class Field:
    name: str
    columns: tuple[str, ...]
    """One, or several whose values are joined."""
    kind: str
    fitted: float
    placeholders: tuple[str, ...]
    role: Role
    why: str
    """The reason for its role, in words."""
    weight: float = 1.0
    is_name: bool = False
    """It is the field that names the thing."""
    is_identifier: bool = False
    """Its values belong to one thing each, as mailboxes and tax numbers do."""
    hints: tuple[str, ...] = ()
    filled: float = 0.0
    bits: float = 0.0
    """How surprising it is that two records share a value."""
    length: float = 0.0
    """The usual number of words."""

    @cached_property
    def comparator(self) -> Kind:
        return kinds()[self.kind](self.fitted)

    @property
    def is_prose(self) -> bool:
        return self.length > 20


class Unused(NamedTuple):
    name: str
    columns: tuple[str, ...]
    why: str
    is_event: bool = False
    """The table showed it to belong to the event or the bookkeeping, and not to the thing."""


class Schema(NamedTuple):
    fields: tuple[Field, ...]
    """In the order of their names."""
    unused: tuple[Unused, ...]


def joined(records: pl.DataFrame, columns: Sequence[str], kind: str) -> pl.Series:
    """The values of a field. A record may lack any of its columns."""
    parts = [values_of(records, name) for name in columns]
    if len(parts) == 1:
        return parts[0]
    if kind == "date":  # Year, month and day keep their places.
        year, *rest = (pl.lit(part).str.strip_chars().str.strip_suffix(".0").replace("", None) for part in parts)
        return pl.select(pl.concat_str(year, *(part.fill_null("0") for part in rest), separator="-")).to_series()
    return pl.select(
        pl.concat_str(map(pl.lit, parts), separator=_SEPARATORS.get(kind, " "), ignore_nulls=True)
    ).to_series()
