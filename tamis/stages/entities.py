"""Keep the stored standings in step with the engine's, and work out what each change means to a reader."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tamis.arrays import Array, Bools, Ints
from tamis.stages.columns import grown
from tamis.stages.lineage import Lineage
from tamis.stages.store import NO_ROW, VERDICTS, Store

_QUESTION = ("candidate", "doubt", "priority")
_DIGITS = 4
_NOTICEABLE = 0.02
"""Every new model moves every score a little. A smaller move than this is not worth a revision."""


@dataclass
class Unsettled:
    """The rows that the verbs have touched since the last settling."""

    arrived: list[Ints] = field(default_factory=list)
    corrected: list[Ints] = field(default_factory=list)
    clustered: list[Ints] = field(default_factory=list)
    deleted: list[Ints] = field(default_factory=list)


@dataclass(frozen=True)
class Settled:
    """What a reader has to be told."""

    revised: Ints
    """Rows whose record now reads differently."""
    deleted: Ints
    matched: Ints
    """Rows with a new match, or a new explanation of it."""
    unmatched: Ints
    asked: Ints
    """Rows with a new or changed review."""
    answered: tuple[Ints, Ints]
    """The record and candidate of each review that no longer stands. Either may be a dead row."""
    entities: Ints
    """Entities that changed, were retired or are gone."""
    changed: Ints
    """Every live row whose state was written."""
    cut_short: int


def joined(parts: list[Ints]) -> Ints:
    """The distinct rows of several arrays, in order."""
    rows = np.sort(np.concatenate([np.zeros(0, np.int64), *parts]))
    return rows[np.diff(rows, prepend=rows[:1] - 1) > 0]


class Entities:
    """The size and the history of every entity."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.sizes = np.zeros(0, np.int64)
        self.lineage = Lineage()

    def recount(self, next_entity: int) -> None:
        self.sizes = np.bincount(self._store["entity"][self._store["live"]], minlength=next_entity)

    def is_live(self, entity: int) -> bool:
        return entity < len(self.sizes) and bool(self.sizes[entity])

    def settle(self, rows: Ints, standings: pl.DataFrame, touched: Unsettled, cut_short: int) -> Settled:
        """Adopt the engine's standings for some live rows, among them all that were touched."""
        store = self._store
        new = _columns(standings)
        old = {name: store[name][rows] for name in new}
        is_fresh = np.isin(rows, joined(touched.arrived)) | (store["revision"][rows] == 0)
        is_corrected = is_fresh | np.isin(rows, joined(touched.corrected))

        def moved(*names: str) -> Bools:
            found: Bools = np.any([np.abs(new[name] - old[name]) >= _NOTICEABLE for name in names], axis=0)
            return found

        rematched = is_fresh | moved("match", "score")
        reasked = is_fresh | moved(*_QUESTION)
        revised = is_corrected | moved("entity", "verdict", "score") | np.isin(rows, joined(touched.clustered))
        revised |= rematched & (new["score"] != old["score"])
        # The store holds what readers were told, so small moves add up until they are noticed.
        for name in new:
            told = reasked if name in _QUESTION else revised | rematched
            store[name][rows[told]] = new[name][told]
        unpublished = old["entity"][store["revision"][rows] == 0]
        store["revision"][rows[revised]] += 1

        deleted = joined(touched.deleted)
        deleted = deleted[store["entity"][deleted] >= 0]
        lapsed = (old["candidate"] != NO_ROW) & moved("candidate")
        dropped = deleted[store["candidate"][deleted] != NO_ROW]
        regrouped = self._move(old["entity"], new["entity"], store["entity"][deleted])
        return Settled(
            revised=rows[revised],
            deleted=deleted,
            matched=rows[rematched & (new["match"] != NO_ROW)],
            unmatched=np.append(
                rows[(old["match"] != NO_ROW) & (new["match"] == NO_ROW)], deleted[store["match"][deleted] != NO_ROW]
            ),
            asked=rows[reasked & (new["candidate"] != NO_ROW)],
            answered=(
                np.append(rows[lapsed], dropped),
                np.append(old["candidate"][lapsed], store["candidate"][dropped]),
            ),
            entities=joined([regrouped, new["entity"][is_corrected], self._retired_into(unpublished)]),
            changed=rows[revised | rematched | reasked],
            cut_short=cut_short,
        )

    def _retired_into(self, entities: Ints) -> Ints:
        """Entities from a run over files bring their retired ids with them."""
        known = joined([entities[entities >= 0]]).tolist()
        return np.array([retired for entity in known for retired in self.lineage.retired_into(entity)], np.int64)

    def _move(self, before: Ints, after: Ints, emptying: Ints) -> Ints:
        """Count rows out of some entities and into others, and note the merges and splits that this amounts to."""
        before, after = before[before != after], after[before != after]
        was_stored = before >= 0
        self.sizes = grown(self.sizes, int(after.max(initial=-1)) + 1, 0)
        is_born = self.sizes[after] == 0
        np.subtract.at(self.sizes, np.append(before[was_stored], emptying), 1)
        np.add.at(self.sizes, after, 1)

        left, entered = before[was_stored], after[was_stored]
        lineage = self.lineage
        renamed: list[int] = []
        survivors = _commonest(left[self.sizes[left] == 0], entered[self.sizes[left] == 0])
        for entity, survivor in survivors.items():
            renamed += lineage.merge(entity, survivor, int(self.sizes[survivor]))
        for entity in joined([emptying[self.sizes[emptying] == 0]]).tolist():
            if entity not in survivors:
                renamed += lineage.forget(entity)
        for entity, origin in _commonest(entered[is_born[was_stored]], left[is_born[was_stored]]).items():
            if survivors.get(origin) != entity:
                lineage.split(entity, origin)
        return np.concatenate([left, after, emptying, np.array(renamed, np.int64)])


def _columns(standings: pl.DataFrame) -> dict[str, Array]:
    columns = {name: standings[name].to_numpy() for name in ("entity", "match", "candidate")}
    for name in ("score", "doubt", "priority"):
        columns[name] = np.nan_to_num(standings[name].to_numpy()).round(_DIGITS)
    columns["verdict"] = standings["verdict"].cast(pl.Enum(VERDICTS)).to_physical().to_numpy().astype(np.int8)
    return columns


def _commonest(keys: Ints, values: Ints) -> dict[int, int]:
    """For each key, the value that comes with it most often; of equals, the lowest."""
    if not len(keys):
        return {}
    pairs, counts = np.unique(np.column_stack([keys, values]), axis=0, return_counts=True)
    return dict(pairs[np.lexsort((-pairs[:, 1], counts, pairs[:, 0]))].tolist())
