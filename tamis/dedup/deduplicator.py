"""The dedup engine: it stores records as rows and keeps them resolved into entities."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np
import polars as pl

from tamis.arrays import Array, Bools, Ints, Steps, finished
from tamis.dedup.assignments import Assignments
from tamis.dedup.blocking import BlockingIndex
from tamis.dedup.decisions import Decisions
from tamis.dedup.entities import Entities, distinct
from tamis.dedup.judging import Explanation, Judge
from tamis.dedup.linking import pair_codes
from tamis.dedup.model import DedupModel
from tamis.dedup.resolving import Resolver
from tamis.dedup.sample import draw
from tamis.dedup.settings import DedupSettings
from tamis.dedup.thresholds import Calibration, calibrate
from tamis.store import RecordStore

_YOUNG = 1000
"""Below this many records learning is so cheap, and so soon outdated, that the engine does it unasked."""
_OUTDATED = 1.2
_SETTLED = 20_000
"""A model of this many records is good enough to go on with while the next is learned."""
_NONE: Ints = np.empty(0, np.int64)


@dataclass(frozen=True)
class Resolution:
    """What changed since the last one."""

    rows: Ints
    """Live rows whose standing may differ."""
    cut_short: int
    """Rows whose every group was too large to search in full."""


class Deduplicator:
    """Changes are cheap and only mark rows as pending; `resolve` does the work."""

    def __init__(
        self,
        store: RecordStore,
        settings: DedupSettings,
        *,
        hidden: Set[str] = frozenset(),
        one_per_source: bool = False,
    ) -> None:
        self.model: DedupModel | None = None
        self._records, self._hidden, self._one_per_source = store, hidden, one_per_source
        self._store = BlockingIndex(store, settings, one_per_source=one_per_source)
        self._entities = Entities()
        self._assignments = Assignments(self._entities)
        self._decisions = Decisions()
        self._pending: list[Ints] = []
        self._removed: list[Ints] = []

    @property
    def sizes(self) -> Ints:
        return self._entities.all_sizes

    def update(self, rows: Ints) -> None:
        """Take in rows that were written to the store, new or updated."""
        known = len(self._entities.of_row)
        self._entities.append(self._records.height - known)
        self._assignments.append(self._records.height - known)
        if len(updated := rows[rows < known]):
            self._store.remove(updated)
            self._removed.append(updated)
        self._store.append(rows, self._visible(self._records.fields(rows)))
        self._pending.append(rows)

    def remove(self, rows: Ints) -> None:
        self._removed.append(rows)
        self._pending.append(self._entities.members(self._entities.around(rows)))
        self._store.remove(rows)
        self._entities.place(rows, np.full(len(rows), -1))
        self._assignments.clear(rows)
        self._decisions.drop(rows)

    def reindex(self) -> None:
        self._store = BlockingIndex(self._records, self._store.settings, one_per_source=self._one_per_source)
        self._store.append(self._records.rows(), self._visible(self._records.fields(self._records.rows())))

    def _visible(self, fields: pl.DataFrame) -> pl.DataFrame:
        columns = [column for column in fields if column.name not in self._hidden]
        return pl.DataFrame(columns) if columns else pl.DataFrame(height=fields.height)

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
        """Learn from the stored records and the decisions. Assignments stay as they are until they are revisited."""
        return finished(self.learning())

    def learning(self) -> Steps[DedupModel]:
        """Learn in short steps. Between them the engine can be used, and goes by the model that it had."""
        steps = DedupModel.learn(self._store, *self._decisions.about(), self.model)
        while True:
            try:
                next(steps)
            except StopIteration as end:
                learned: DedupModel = end.value
                self.model = learned
                return learned
            # The two models share the index, so there is no pause once the new one has had it built anew.
            if self.model and self.model.records >= _SETTLED and self._store.is_prepared_for(self.model.profile):
                yield

    def resolve(self) -> Resolution:
        """Settle every pending row."""
        entities, asked = self._entities, self._take_pending()
        if not len(asked):
            return Resolution(_NONE, 0)
        self._learn_while_young()
        outcome = Resolver(self._store, entities, self._decisions, self._judge()).resolve(asked)
        is_asked = np.zeros(len(outcome.rows), bool)
        is_asked[np.searchsorted(outcome.rows, asked)] = True
        moved = entities.regroup(outcome.rows, outcome.groups)
        rescored = self._assignments.adopt(outcome, is_asked)
        answered, same = self._decisions.about(outcome.rows)
        settled = self._assignments.withdraw(answered[~same])
        return Resolution(distinct(np.concatenate([asked, moved, rescored, settled])), outcome.cut_short)

    def assignments(self, rows: Ints) -> pl.DataFrame:
        """Each row's entity, verdict and score, its best `match` inside the entity, and its open question."""
        return self._assignments.table(rows)

    def restore(self, model: DedupModel | None, results: Array, next_entity: int) -> None:
        """Adopt saved results for the rows of the store, in place of resolving them."""
        self.model, rows = model, np.arange(len(results))
        if len(rows):
            self.update(rows)
        self._entities.reserve(next_entity)
        self._entities.place(rows, results["entity"])
        self._assignments.load(results)
        self._pending, self._removed = [], []
        if model and len(rows):
            self._store.prepare(model.profile)

    def members(self, entities: Ints) -> Ints:
        """The rows of these entities, one entity after another and oldest first."""
        return self._entities.members(entities)

    def explain(self, records: Ints, candidates: Ints) -> list[Explanation]:
        if not len(records):
            return []
        judge = self._judge()
        return judge.explain(self._store.compare(np.array(records, np.int64), np.array(candidates, np.int64)))

    def check(
        self, fields: pl.DataFrame, source: str | None = None, partition: str | None = None
    ) -> tuple[str, list[tuple[int, Explanation]]]:
        """The verdict that one record would get, and its matches, best first. It is not stored."""
        store = self._store
        if not store.live:
            return "unique", []
        judge, record = self._judge(), store.corpus.pack(self._visible(fields))
        rows = store.search_for(record, source, partition, judge.model.effort)
        explained = zip(rows.tolist(), judge.explain(store.compare(np.zeros_like(rows), rows, record)), strict=True)
        matches = [(row, why) for row, why in explained if why.score >= judge.model.review_at]
        matches.sort(key=lambda match: (-match[1].score, match[0]))
        strong = [why for _, why in matches if why.score >= judge.model.merge_at]
        if strong and not any(why.held_by for why in strong):
            return "duplicate", matches
        return "review" if matches else "unique", matches

    def calibrate(self, records: Ints, candidates: Ints, same: Bools, precision: float) -> Calibration:
        """The thresholds that give labelled pairs the wanted precision. Nothing is changed."""
        weights = self._judge().model.weights
        codes, first = np.unique(pair_codes(records.astype(np.int64), candidates.astype(np.int64)), return_index=True)
        return calibrate(finished(draw(self._store, codes, same[first])), weights, precision)

    def _learn_while_young(self) -> None:
        model = self.model
        if model and model.records < _YOUNG and self._store.live > _OUTDATED * model.records:
            self.learn()

    def _judge(self) -> Judge:
        """The model at work, with the index up to date for it."""
        model = self.model or self.learn()
        self._store.prepare(model.profile)
        return Judge(model, self._store.settings, self._store.live)

    def _take_pending(self) -> Ints:
        """The pending rows that still live, with the rest of their entities."""
        if self._removed:
            self._pending.append(self._assignments.asking_about(np.concatenate(self._removed)))
        rows = np.concatenate([_NONE, *self._pending])
        rows = rows[self._store.alive[rows]]
        self._pending, self._removed = [], []
        return distinct(np.concatenate([rows, self._entities.members(self._entities.around(rows))]))
