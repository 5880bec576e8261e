"""Golden records: for each field of an entity, the value of one of its members, chosen by a rule.

Blanks and placeholders never win. The default rule takes the most frequent value, then the one with most letters and
digits, which is seldom an initial or an abbreviation, then the oldest. Only the cells in which members differ cost
more than one pass.

>>> members = pl.DataFrame({"name": ["A. Ruiz", "Ana Ruiz", "Bo Li"], "phone": ["555 0101", "n/a", None]})
>>> made = golden(members, sizes=np.array([2, 1]), written=np.arange(3), sources=None, settings=DedupSettings())
>>> made.fields.rows()
[('Ana Ruiz', '555 0101'), ('Bo Li', None)]
>>> made.provenance.tolist()
[[1, 0], [2, 2]]
>>> made.conflicts
[Conflict(entity=0, field='name', value='A. Ruiz', records=1, member=0)]
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.arrays import Array, Bools, Ints
from tamis.dedup.settings import DedupSettings
from tamis.text.lexicon import NULL_MARKERS
from tamis.text.normalise import words

_LOWER = pl.col("text").str.to_lowercase()
_READINGS = (
    pl.col("text").hash().alias("exact"),
    # A point, a comma or a sign beside a digit may be part of a number, so it stays.
    _LOWER.str.replace_all(r"([.,-][0-9])|\W", "${1}").hash().alias("gist"),
    _LOWER.str.count_matches(r"[\p{L}\p{N}]").alias("length"),
    _LOWER.str.strip_chars().is_in(sorted(NULL_MARKERS)).alias("is_marker"),
)


class Conflict(NamedTuple):
    """A value that contradicts the golden one, how many members hold it, and one of them."""

    entity: int
    field: str
    value: str
    records: int
    member: int


@dataclass(frozen=True)
class _Values:
    """The distinct values of the cells in dispute. A cell is one field of one entity."""

    entity: Ints
    field: Ints
    member: Ints
    """The newest holder; under the rule `source`, the newest in the best source."""
    oldest: Ints
    count: Ints
    length: Array
    """In letters and digits."""
    gist: Array
    """Equal for values that differ only in case, spacing or punctuation."""


@dataclass(frozen=True)
class Golden:
    """One golden record for each entity. Entities and members are counted by their place in the input."""

    members: pl.DataFrame
    sizes: Ints
    firsts: Ints
    """Each entity's oldest member."""
    provenance: Array
    """For each entity and field, the member whose value was taken."""
    contradictions: Ints
    """One row for each contradicting value: entity, field, member, count."""

    @cached_property
    def fields(self) -> pl.DataFrame:
        columns = [column[_index(self.provenance[:, place])] for place, column in enumerate(self.members)]
        return pl.DataFrame(columns) if columns else pl.DataFrame(height=len(self.sizes))

    @cached_property
    def conflicts(self) -> list[Conflict]:
        """By entity and field, the strongest first."""
        names, columns = self.members.columns, self.members.get_columns()
        return [
            Conflict(entity, names[field], columns[field][member], count, member)
            for entity, field, member, count in self.contradictions.tolist()
        ]


def golden(
    members: pl.DataFrame,
    sizes: Ints,
    written: Ints,
    sources: pl.Series | None,
    settings: DedupSettings,
    placeholders: Mapping[str, Collection[str]] | None = None,
    fixed: Collection[str] = (),
) -> Golden:
    """Choose the values. Members come entity by entity, oldest first, and `written` ranks their latest arrivals.

    The `fixed` fields, such as ids, always come from the oldest member.
    """
    firsts = np.cumsum(sizes) - sizes
    provenance = np.repeat(firsts.astype(np.int32)[:, None], members.width, axis=1)
    entities = np.repeat(np.arange(len(sizes)), sizes)
    member, field = _disputed(members, sizes, fixed)
    if not len(member):
        return Golden(members, sizes, firsts, provenance, np.zeros((0, 4), np.int64))

    rules = np.array([settings.golden.get(name, "frequent") for name in members.columns])
    rank = _source_ranks(sources, settings, members.height)
    source_rank = np.where((rules == "source")[field], rank[member], 0)
    values = _distinct(members, entities[member], field, member, (-written[member], source_rank), placeholders or {})

    newest = written[values.member]
    preference = np.select(
        [(rules == rule)[values.field] for rule in ("newest", "longest", "source")],
        [newest, values.length, -rank[values.member]],
    )
    order = np.lexsort((values.oldest, -values.length, -values.count, -preference, values.field, values.entity))
    is_winner = _starts(values.entity[order], values.field[order])
    winners = order[is_winner]
    provenance[values.entity[winners], values.field[winners]] = values.member[winners]

    rivals = order[values.gist[order] != values.gist[winners[np.cumsum(is_winner) - 1]]]
    found = [column[rivals] for column in (values.entity, values.field, values.member, values.count)]
    return Golden(members, sizes, firsts, provenance, np.column_stack(found))


def _disputed(members: pl.DataFrame, sizes: Ints, fixed: Collection[str]) -> tuple[Ints, Ints]:
    """The member and field of every value in a cell whose members do not all agree."""
    shared = np.flatnonzero(np.repeat(sizes > 1, sizes))
    if not len(shared) or not members.width:
        return shared[:0], shared[:0]
    sizes = sizes[sizes > 1]
    firsts = np.cumsum(sizes) - sizes
    compared = members if len(shared) == members.height else members[_index(shared)]
    hashes = pl.concat(compared.get_columns()).hash().to_numpy().reshape(members.width, -1)
    differs = np.logical_or.reduceat(hashes != hashes[:, np.repeat(firsts, sizes)], firsts, axis=1)
    differs[[name in fixed for name in members.columns]] = False
    field, place = np.nonzero(np.repeat(differs, sizes, axis=1))
    return shared[place], field


def _distinct(
    members: pl.DataFrame,
    entity: Ints,
    field: Ints,
    member: Ints,
    holder_order: tuple[Array, Array],
    placeholders: Mapping[str, Collection[str]],
) -> _Values:
    """Count the values that say something."""
    cells = pl.concat(members.get_columns())[_index(field * members.height + member)].alias("text").fill_null("")
    exact, gists, lengths, is_marker = (column.to_numpy() for column in cells.to_frame().select(_READINGS))
    says = (lengths > 0) & ~is_marker
    for place, name in enumerate(members.columns):
        if placeholders.get(name) and len(own := np.flatnonzero(says & (field == place))):
            empty = set(map(_squeezed, placeholders[name]))
            says[own] = [_squeezed(value) not in empty for value in cells[_index(own)].to_list()]

    order = np.lexsort((*holder_order, exact, field, entity))
    order = order[says[order]]
    starts = np.flatnonzero(_starts(entity[order], field[order], exact[order]))
    held = order[starts]
    counts = np.diff(starts, append=len(order))
    oldest = np.minimum.reduceat(member[order], starts)
    return _Values(entity[held], field[held], member[held], oldest, counts, lengths[held].astype(np.int64), gists[held])


def _squeezed(text: str) -> str:
    return "".join(words(text))


def _source_ranks(sources: pl.Series | None, settings: DedupSettings, height: int) -> Ints:
    """Each member's place in the order of preference. Sources that are not listed come last."""
    ranks = np.full(height, len(settings.sources))
    if sources is not None and "source" in settings.golden.values():
        for rank, source in reversed(list(enumerate(settings.sources))):
            ranks[sources.eq_missing(source).to_numpy()] = rank
    return ranks


def _index(rows: Array) -> pl.Series:
    return pl.Series(rows.astype(np.uint32))


def _starts(*keys: Array) -> Bools:
    """Where each run of equal keys begins."""
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts
