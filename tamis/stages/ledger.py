"""The stored records and all that is known about them. A run over files and a dedup shard each keep one.

The verbs only note what is to be done. `settle` does it and says what changed; reads show what was last settled.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import orjson
import polars as pl

from tamis.arrays import Bools, Ints
from tamis.config import Config
from tamis.dedup import Deduplicator, DedupModel
from tamis.dedup.golden import Golden, golden
from tamis.points import UNPLACED
from tamis.stages.columns import spans
from tamis.stages.decisions import Decision, PairBook
from tamis.stages.entities import Entities, Settled, Unsettled, joined
from tamis.stages.entries import RECORD, Entry, Parted, check_fit, load_records, record_entries
from tamis.stages.lineage import Lineage, entity_id
from tamis.stages.models import Applied, Models
from tamis.stages.protocol import Json
from tamis.stages.records import Records, described, identity_fields
from tamis.stages.store import NO_ROW, VERDICTS, Store
from tamis.stages.wire import FORMAT
from tamis.values import corrected

LEDGER = "ledger/"
_ANSWERS = {"yes": True, "no": False, "undo": None}
_VOTERS = 1_000
"""A golden record is chosen among this many members at most, half the oldest and half the newest, so that one more
record in a huge entity costs no more than in a large one."""


class Upserted(NamedTuple):
    rows: Ints
    """Each given record's row, or -1 where a later record of the batch has its key."""
    replaced: Ints
    """The stored rows that were updated."""


def _is_last(keys: pl.Series) -> Bools:
    """Whether no later key is the same. Hashes show quickly, and in little memory, that none is repeated."""
    hashes = np.sort(keys.hash().to_numpy())
    return keys.is_last_distinct().to_numpy() if np.any(hashes[1:] == hashes[:-1]) else np.ones(len(keys), bool)


class Ledger:
    def __init__(self, config: Config, shard: int = 0) -> None:
        self.config = config
        self.shard = shard
        self.models = Models(config)
        self.engine = Deduplicator(config.dedup, one_per_source=config.one_per_source)
        self.store = Store()
        self.decisions = PairBook()
        self.census = Entities(self.store)
        self._touched = Unsettled()
        self._model = Parted(LEDGER + "model/")
        self._journalled_model: DedupModel | None = None
        self._unjournalled: list[Ints] = []
        self._journalled: dict[str, bytes] = {}

    def __len__(self) -> int:
        return len(self.store)

    # Verbs

    def upsert(self, records: Records) -> Upserted:
        """Store records. One whose key is known takes the place of the stored one."""
        is_last = _is_last(records.keys)
        rows = np.full(len(is_last), NO_ROW)
        if not is_last.all():
            records = records.take(np.flatnonzero(is_last))
        if not len(rows):
            return Upserted(rows, rows)
        replaces = self.store.find(records.keys.to_list()) if len(self) else np.full(len(records.ids), NO_ROW)
        rows[is_last] = self.store.append(records, replaces)
        fields = described(records.fields, self.config)
        self.engine.add(fields, sources=records.sources, partitions=records.partitions, replaces=replaces)
        self._touched.arrived.append(rows[is_last])
        if len(self.decisions):
            newcomers = records.keys.filter(replaces == NO_ROW).to_list()
            self._bind(self.decisions.in_order(newcomers))
        return Upserted(rows, replaces[replaces != NO_ROW])

    def delete(self, keys: Sequence[str]) -> Ints:
        """Remove records and the decisions on them. Returns the rows of those that were stored."""
        rows = self.store.find(keys)
        rows = joined([rows[rows != NO_ROW]])
        for key in keys:
            self.decisions.erase(key)
        if len(rows):
            self.store.remove(rows)
            self.engine.remove(rows)
            self._touched.deleted.append(rows)
        return rows

    def decide(self, decisions: Iterable[Decision]) -> None:
        """Keep the decisions on pairs. Each binds as soon as both its records are stored."""
        pairs = [decision for decision in decisions if decision.kind == "duplicate"]
        for decision in pairs:
            decision.check(self.config)
        for decision in pairs:
            self.decisions.put(decision)
        self._bind(pairs)

    def _bind(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            record, candidate = self.store.find(decision.pair).tolist()
            if NO_ROW not in (record, candidate):
                self.engine.decide(record, candidate, _ANSWERS[decision.decision])

    def activate(self, models: Models) -> None:
        """Use these models from now on. Stored records keep their corrections until they are revised."""
        self.models = models

    def revise(self, rows: Ints | None = None) -> None:
        """Apply the active models to stored originals."""
        rows = self._or_all(rows)
        self.amend(rows, self.models.apply(self.originals(rows)))

    def amend(self, rows: Ints, applied: Applied) -> None:
        """Take over what the models were found to say about these rows."""
        self._touched.corrected.append(rows[self.store.corrections.replace(rows, applied.changes)])
        self._touched.clustered.append(rows[self.store["cluster"][rows] != applied.clusters])
        self.store["cluster"][rows] = applied.clusters

    def learn(self) -> DedupModel:
        """Learn how to compare records from those that are stored. Standings stay until they are rescanned."""
        return self.engine.learn()

    def rescan(self, rows: Ints | None = None) -> None:
        """Look for these records' duplicates again."""
        self.engine.revisit(self._or_all(rows))

    def announce(self, rows: Ints) -> None:
        """Have the next settling report these rows as if they had just arrived."""
        self._touched.arrived.append(rows)

    def settle(self) -> Settled:
        resolution = self.engine.resolve()
        touched, self._touched = self._touched, Unsettled()
        rows = joined([resolution.rows, *touched.arrived, *touched.corrected, *touched.clustered])
        rows = rows[self.store["live"][rows]]
        settled = self.census.settle(rows, self.engine.standings(rows), touched, resolution.cut_short)
        self._unjournalled += [settled.changed, settled.deleted]
        return settled

    # Reads

    def rows(self) -> Ints:
        """The live rows, oldest record first."""
        return self.store.rows()

    def _or_all(self, rows: Ints | None) -> Ints:
        return self.rows() if rows is None else rows

    def find(self, keys: Iterable[str]) -> Ints:
        """Each key's row, or -1."""
        return self.store.find(keys)

    def keys(self, rows: Ints | None = None) -> pl.Series:
        return self.store.labels.column("key", self._or_all(rows))

    def originals(self, rows: Ints | None = None) -> pl.DataFrame:
        return self.store.fields.take(self._or_all(rows))

    def changes(self, rows: Ints | None = None) -> pl.DataFrame:
        """Columns `row`, which is the position among the given rows, `field`, `original`, `corrected` and `why`."""
        return self.store.corrections.frame(self._or_all(rows))

    def corrected(self, rows: Ints | None = None) -> pl.DataFrame:
        fields, changes = self.originals(rows), self.changes(rows)
        return corrected(fields, changes) if changes.height else fields

    def standings(self, rows: Ints | None = None) -> pl.DataFrame:
        """Columns `entity`, `verdict`, `score`, and `cluster`, which is null without a point."""
        rows = self._or_all(rows)
        return pl.DataFrame(
            {
                "entity": self.entity_ids(self.store["entity"][rows]),
                "verdict": pl.Series(VERDICTS).gather(self.store["verdict"][rows]),
                "score": self.store["score"][rows],
                "cluster": pl.Series(self.store["cluster"][rows], dtype=pl.Int64).replace(UNPLACED, None),
            }
        )

    def entities(self, rows: Ints | None = None) -> Ints:
        """The entities of these rows, each once, in the order of its first row."""
        entities: Ints = self.store["entity"][self._or_all(rows)]
        return entities[np.sort(np.unique(entities, return_index=True)[1])]

    def entity_ids(self, entities: Ints) -> pl.Series:
        return (entity_id(self.shard, 0).removesuffix("0") + pl.Series(entities).cast(pl.String)).alias("entity")

    def members(self, entities: Ints) -> tuple[Ints, Ints]:
        """The members of live entities, entity by entity and oldest first, and how many each has among them.

        Of a huge entity, only the oldest and the newest are given.
        """
        sizes = self.census.sizes[entities]
        rows = self.engine.members(entities)
        if sizes.max(initial=0) > _VOTERS:
            ends, half = np.cumsum(sizes), np.minimum(sizes, _VOTERS) // 2
            rest = np.minimum(sizes, _VOTERS) - half
            rows = rows[
                spans(np.column_stack([ends - sizes, ends - rest]).ravel(), np.column_stack([half, rest]).ravel())
            ]
        return rows, np.minimum(sizes, _VOTERS)

    def golden(self, entities: Ints) -> Golden:
        """The golden records of live entities, from the corrected values of their `members`."""
        rows, counts = self.members(entities)
        profile = self.engine.model.profile if self.engine.model else ()
        made = golden(
            self.corrected(rows),
            counts,
            self.store["written"][rows],
            self.store.labels.column("source", rows) if "source" in self.store.labels.names else None,
            self.config.dedup,
            placeholders={field.name: field.placeholders for field in profile},
            fixed=identity_fields(self.config),
        )
        return replace(made, sizes=self.census.sizes[entities])

    # The journal

    def _binding_settings(self) -> Json:
        return {name: getattr(self.config, name) for name in ("id", "source", "partition_by", "one_per_source")}

    def journal(self) -> Iterator[Entry]:
        """What has been settled since the last call, or since the restore."""
        head = {"format": FORMAT, "settings": self._binding_settings(), "fields": self.store.fields.names}
        counters = {"arrivals": self.store.arrivals, "entities": self.engine.next_entity}
        for key, value in ((LEDGER + "head", orjson.dumps(head)), (LEDGER + "counters", orjson.dumps(counters))):
            if self._journalled.get(key) != value:
                self._journalled[key] = value
                yield key, value
        if (model := self.engine.model) is not None and model is not self._journalled_model:
            self._journalled_model = model
            yield from self._model.entries(model.to_json())
        rows, self._unjournalled = joined(self._unjournalled), []
        is_live = self.store["live"][rows]
        dead = self.store.keys(rows[~is_live])
        if dead:
            yield from ((RECORD + key, None) for key, row in zip(dead, self.find(dead), strict=True) if row == NO_ROW)
        yield from record_entries(self.store, rows[is_live], keyed_by_source=not self.config.source)
        yield from self.decisions.journal()
        yield from self.census.lineage.journal()

    def restore(self, journal: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
        """Load a new ledger from the latest value of each key. Returns all but the records, for their other owners."""
        records: list[bytes] = []
        rest: dict[str, bytes] = {}
        for key, value in journal:
            if key.startswith(RECORD):
                records.append(value)
            else:
                rest[key] = value
        if LEDGER + "head" not in rest:
            return rest
        head = orjson.loads(rest[LEDGER + "head"])
        check_fit(head, self._binding_settings())
        self._journalled = {key: rest[key] for key in (LEDGER + "head", LEDGER + "counters")}
        counters = orjson.loads(rest[LEDGER + "counters"])
        load_records(self.store, records, head["fields"])
        self.store.fields.names = head["fields"]
        self.store.arrivals = counters["arrivals"]
        self.decisions.restore([value for key, value in rest.items() if key.startswith(PairBook.PREFIX)])
        self.census.lineage.restore({key: value for key, value in rest.items() if key.startswith(Lineage.PREFIX)})
        self.census.recount(counters["entities"])
        model = self._model.restore(rest)
        self._journalled_model = DedupModel.from_json(model) if model else None
        self._start_engine(self._journalled_model, counters["entities"])
        return rest

    def compact(self) -> None:
        """Give back the memory of dead rows. This renumbers the rows, and takes about as long as a restore."""
        self.store.compact()
        self._start_engine(self.engine.model, self.engine.next_entity)

    def _start_engine(self, model: DedupModel | None, next_entity: int) -> None:
        """Index the stored rows, all live and in order of age, and have the engine adopt their standings."""
        store, rows = self.store, np.arange(self.store.height)
        self.engine = Deduplicator(self.config.dedup, one_per_source=self.config.one_per_source, model=model)
        if len(rows):
            sources, partitions = (
                store.labels.column(name, rows) if name in store.labels.names else None
                for name in ("source", "partition")
            )
            self.engine.add(described(self.originals(rows), self.config), sources=sources, partitions=partitions)
        self._bind(self.decisions.in_order(self.decisions.keys()))
        standings = {
            "entity": store["entity"],
            "verdict": pl.Series(VERDICTS).gather(store["verdict"]),
            "score": store["score"],
            "match": store["match"].astype(np.int64),
            "candidate": store["candidate"].astype(np.int64),
            "doubt": store["doubt"],
            "priority": store["priority"],
        }
        self.engine.restore(pl.DataFrame(standings), next_entity)
