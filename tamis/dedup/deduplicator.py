"""The dedup engine: it stores records as rows and keeps them resolved into entities.

>>> import polars as pl
>>> engine = Deduplicator(DedupSettings())
>>> rows = engine.add(pl.DataFrame({
...     "name": ["Ines Calloway", "Calloway, Ines", "Tomas Calloway"],
...     "street": ["12 Weir Road", "12 Weir Rd", "12 Weir Road"],
... }))
>>> _ = engine.resolve()
>>> engine.standings(rows)["entity"].to_list()
[0, 0, 1]
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tamis.arrays import Bools, Ints
from tamis.dedup.decisions import Decisions
from tamis.dedup.entities import Entities, distinct
from tamis.dedup.explaining import Explanation, explain
from tamis.dedup.learning import learn_weights
from tamis.dedup.model import DedupModel
from tamis.dedup.profile import describe
from tamis.dedup.resolving import Resolver, effort_at
from tamis.dedup.settings import DedupSettings
from tamis.dedup.standings import Standings
from tamis.dedup.store import Store

_YOUNG = 1000
"""Below this many records learning is so cheap, and so soon outdated, that the engine does it unasked."""
_NONE: Ints = np.empty(0, np.int64)


@dataclass(frozen=True)
class Resolution:
    """What changed since the last one."""

    rows: Ints
    """Live rows whose standing may differ."""
    entities: Ints
    """Live entities whose members differ."""
    merged: dict[int, int]
    """Each retired entity, and the one that took it in."""
    split: dict[int, int]
    """Each new entity that was part of another, and that other."""
    emptied: Ints
    """Entities whose last record was removed."""
    cut_short: int
    """Rows whose every group was too large to search in full."""


class Deduplicator:
    """Changes are cheap and only mark rows as pending; `resolve` does the work."""

    def __init__(
        self, settings: DedupSettings, *, one_per_source: bool = False, model: DedupModel | None = None
    ) -> None:
        self.model = model
        self._store = Store(settings, one_per_source=one_per_source)
        self._entities = Entities()
        self._standings = Standings(self._entities)
        self._decisions = Decisions()
        self._pending: list[Ints] = []
        self._unsettled: list[Ints] = []
        self._altered: list[Ints] = []

    @property
    def next_entity(self) -> int:
        return self._entities.next_id

    def add(
        self,
        fields: pl.DataFrame,
        *,
        sources: pl.Series | None = None,
        partitions: pl.Series | None = None,
        replaces: Ints | None = None,
    ) -> Ints:
        """Store records and return their rows. One that `replaces` a row takes over its entity, age and decisions."""
        rows = len(self._store.corpus) + np.arange(fields.height)
        updates = _NONE if replaces is None else np.flatnonzero(replaces >= 0)
        old = _NONE if replaces is None else replaces[updates].astype(np.int64)
        ages = rows.copy()
        ages[updates] = self._entities.ages[old]
        self._store.append(fields, sources, partitions)
        self._entities.append(ages)
        self._standings.append(len(rows))
        self._pending.append(rows)
        if len(old):
            self._entities.place(rows[updates], self._entities.of_row[old])
            self._decisions.move(old, rows[updates])
            self.remove(old)
        return rows

    def remove(self, rows: Ints) -> None:
        rows = distinct(rows.astype(np.int64))
        if not len(rows):
            return
        self._altered.append(self._entities.around(rows))
        self._unsettled.append(rows)
        self._pending.append(self._entities.members(self._altered[-1]))
        self._store.remove(rows)
        self._entities.place(rows, np.full(len(rows), -1))
        self._standings.clear(rows)
        self._decisions.move(rows, np.full(len(rows), -1))

    def decide(self, record: int, candidate: int, same: bool | None) -> None:
        """Bind two rows together or apart, or with None take that back."""
        if record != candidate:
            self._decisions.set(int(record), int(candidate), same)
            self._pending.append(np.array([record, candidate], np.int64))

    def revisit(self, rows: Ints) -> None:
        """Look again at the entities whose oldest record is among these rows, so that a rescan meets each once."""
        entities = self._entities.around(rows)
        self._pending.append(np.intersect1d(self._entities.oldest(entities), rows))

    def learn(self) -> DedupModel:
        """Learn from the stored records and the decisions. Standings stay as they are until they are revisited."""
        store = self._store
        profile = describe(store.corpus, np.flatnonzero(store.alive), store.settings)
        store.prepare(profile)
        self.model = DedupModel(
            store.live,
            profile,
            learn_weights(store, profile, self._decisions),
            store.settings.merge_at or 0.5,
            store.settings.review_at or 0.1,
        )
        return self.model

    def resolve(self) -> Resolution:
        """Settle every pending row."""
        entities, altered = self._entities, distinct(np.concatenate([_NONE, *self._altered]))
        emptied = altered[entities.sizes(altered) == 0]
        asked = self._take_pending()
        if not len(asked):
            return Resolution(_NONE, _NONE, {}, {}, emptied, 0)
        outcome = Resolver(self._store, entities, self._decisions, self._ready()).resolve(asked)
        before = entities.of_row[outcome.rows]
        renaming = entities.regroup(outcome.rows, outcome.groups)
        is_asked = np.zeros(len(outcome.rows), bool)
        is_asked[np.searchsorted(outcome.rows, asked)] = True
        moved = outcome.rows[(entities.of_row[outcome.rows] != before) | is_asked]
        rows = distinct(np.concatenate([moved, self._standings.adopt(outcome, is_asked)]))
        changed = distinct(np.concatenate([renaming.changed, altered[entities.sizes(altered) > 0]]))
        return Resolution(rows, changed, renaming.merged, renaming.split, emptied, outcome.cut_short)

    def standings(self, rows: Ints) -> pl.DataFrame:
        """Each row's entity, verdict and score, its best `match` inside the entity, and its open question."""
        return self._standings.table(rows)

    def restore(self, standings: pl.DataFrame, next_entity: int) -> None:
        """Adopt saved standings for the rows that were just added, in place of resolving them."""
        self._entities.reserve(next_entity)
        self._entities.place(np.arange(standings.height), standings["entity"].to_numpy().astype(np.int64))
        self._standings.load(standings)
        self._pending, self._unsettled, self._altered = [], [], []
        if self.model and standings.height:
            self._store.prepare(self.model.profile)

    def members(self, entities: Ints) -> Ints:
        """The rows of these entities, one entity after another and oldest first."""
        return self._entities.members(entities)

    def sizes(self, entities: Ints) -> Ints:
        return self._entities.sizes(entities)

    def explain(self, records: Ints, candidates: Ints) -> list[Explanation]:
        if not len(records):
            return []
        model = self._ready()
        evidence = self._store.compare(np.array(records, np.int64), np.array(candidates, np.int64))
        return explain(evidence, model, self._store.live)

    def check(
        self, fields: pl.DataFrame, source: str | None = None, partition: str | None = None
    ) -> tuple[str, list[tuple[int, Explanation]]]:
        """The verdict that one record would get, and its matches, best first. It is not stored."""
        store = self._store
        if not store.live:
            return "unique", []
        model, record = self._ready(), store.corpus.pack(fields)
        rows = store.search_for(record, source, partition, effort_at(store.live))
        explanations = explain(store.compare(np.zeros_like(rows), rows, record), model, store.live)
        matches = [(int(row), why) for row, why in zip(rows, explanations, strict=True) if why.score >= model.review_at]
        matches.sort(key=lambda match: (match[1].held, -match[1].score, match[0]))
        if not matches:
            return "unique", []
        best = matches[0][1]
        return "duplicate" if best.score >= model.merge_at and not best.held else "review", matches

    def _ready(self) -> DedupModel:
        """The model, with the index up to date for it."""
        live = self._store.live
        if self.model is None or (self.model.records < _YOUNG and live > 1.5 * self.model.records):
            return self.learn()
        self._store.prepare(self.model.profile)
        return self.model

    def _take_pending(self) -> Ints:
        """The pending rows that still live, with the rest of their entities."""
        if self._unsettled:
            self._pending.append(self._standings.asking_about(np.concatenate(self._unsettled)))
        rows = np.concatenate([_NONE, *self._pending])
        rows = rows[self._store.alive[rows]]
        self._pending, self._unsettled, self._altered = [], [], []
        return distinct(np.concatenate([rows, self._entities.members(self._entities.around(rows))]))
