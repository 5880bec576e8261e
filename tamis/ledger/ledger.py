"""The stored records and all that is known about them. A run over files and a dedup shard each keep one.

The verbs only note what is to be done. `settle` does it and says what changed; reads show what was last settled.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from tamis.arrays import Array, Bools, Ints, Steps, parts_of
from tamis.config import Config
from tamis.dedup import Calibration, Deduplicator, DedupModel, Explanation
from tamis.dedup.cluster.linking import Links
from tamis.dedup.golden.survivorship import Golden
from tamis.dedup.score.audit import Audit
from tamis.epochs.models import Applied, Models
from tamis.journal import Entry
from tamis.ledger.corrections import Change, Corrections
from tamis.ledger.journalling import Books, Journal
from tamis.ledger.lineage import entity_id
from tamis.ledger.pair_book import PairBook
from tamis.ledger.settling import VERDICTS, Published, Settled, Unsettled, joined
from tamis.ledger.survivors import Survivors
from tamis.points import UNPLACED
from tamis.records.decisions import Decision
from tamis.records.identity import identity_fields
from tamis.storage import Storage
from tamis.store import RecordStore
from tamis.store.batch import Records
from tamis.store.record_store import NO_ROW
from tamis.values import corrected

_CELLS_AT_ONCE = 2_000_000
_ANSWERS = {"yes": True, "no": False, "undo": None}


def _is_last(keys: pl.Series) -> Bools:
    """Whether no later key is the same. Hashes show quickly, and in little memory, that none is repeated."""
    hashes = np.sort(keys.hash().to_numpy())
    return keys.is_last_distinct().to_numpy() if np.any(hashes[1:] == hashes[:-1]) else np.ones(len(keys), bool)


class Ledger:
    def __init__(self, config: Config, shard: int = 0, storage: Storage | None = None, lasts: bool = True) -> None:
        """A ledger that `lasts` from run to run keeps a history of its ids. In any other they go by row."""
        self.config, self.shard, self.models = config, shard, Models(config)
        self._storage, self._lasts = storage or Storage(), lasts
        self._store = RecordStore(self._storage.part("records"))
        self._corrections = Corrections(self._storage.part("corrections"))
        self._published = Published(self._storage.part("published"), keeps_lineage=lasts)
        self._decisions = PairBook()
        self._engine = Deduplicator(
            self._store,
            config.dedup,
            hidden=identity_fields(config),
            one_per_source=config.one_per_source,
            looks_up=config.reference is not None,
            ids_by_row=not lasts,
            storage=self._storage.part("dedup"),
        )
        self._survivors = Survivors(config, self._store, self._engine)
        self._journal = Journal(
            config, Books(self._store, self._published, self._corrections, self._decisions, self._engine)
        )
        self._touched = Unsettled()
        self._unerased: list[Ints] = []

    def __len__(self) -> int:
        return len(self._store)

    # Verbs

    def upsert(self, records: Records) -> Ints:
        """Store records, each in the place of any with its key. Returns their rows, or -1 where a key comes again."""
        is_last = _is_last(records.keys)
        rows = np.full(len(is_last), NO_ROW)
        if not is_last.all():
            records = records.take(np.flatnonzero(is_last))
        if not len(rows):
            return rows
        stored = self.find(records.keys)
        rows[is_last] = written = self._store.write(records, stored)
        self._published.grow(self._store.height)
        self._corrections.grow(self._store.height)
        self._corrections.clear(written[stored != NO_ROW])
        self._engine.update(written)
        self._touched.arrived.append(written)
        if len(self._decisions):
            self._bind(self._decisions.in_order(records.keys.filter(stored == NO_ROW).to_list()))
        return rows

    def delete(self, keys: Sequence[str]) -> Ints:
        """Remove records and the decisions on them. Returns the rows of those that were stored."""
        rows = self._store.find(keys)
        rows = joined([rows[rows != NO_ROW]])
        for key in keys:
            self._decisions.erase(key)
        if len(rows):
            self._store.remove(rows)
            self._engine.remove(rows)
            self._touched.deleted.append(rows)
            self._unerased.append(rows)
        return rows

    def decide(self, decisions: Iterable[Decision]) -> None:
        """Keep the decisions on pairs. Each binds as soon as both its records are stored."""
        pairs = [decision for decision in decisions if decision.kind == "duplicate"]
        for decision in pairs:
            decision.check(self.config)
        for decision in pairs:
            self._decisions.put(decision)
        self._bind(pairs)

    def _bind(self, decisions: Sequence[Decision]) -> None:
        keys = [key for decision in decisions for key in decision.pair]
        rows: list[int] = self._store.find(keys).tolist() if keys else []
        for decision, record, candidate in zip(decisions, rows[::2], rows[1::2], strict=True):
            if NO_ROW not in (record, candidate):
                self._engine.decide(record, candidate, _ANSWERS[decision.decision])

    def activate(self, models: Models) -> None:
        """Use these models from now on. Stored records keep their corrections until they are revised."""
        self.models = models

    def revise(self, rows: Ints | None = None) -> None:
        """Apply the active models to stored originals."""
        for some in self.in_parts(rows):
            self.amend(some, self.models.apply(self.originals(some)))

    def amend(self, rows: Ints, applied: Applied) -> None:
        """Take over what the models were found to say about these rows."""
        self._touched.corrected.append(rows[self._corrections.replace(rows, applied.changes)])
        self._touched.clustered.append(rows[self._published.results["cluster"][rows] != applied.clusters])
        self._published.results["cluster"][rows] = applied.clusters

    def learn(self) -> DedupModel:
        """Learn how to compare records from those that are stored. Entities stay until they are rescanned."""
        return self._engine.learn()

    def learning(self) -> Steps[DedupModel]:
        """The same in short steps, between which the ledger can be used."""
        return self._engine.learning()

    def rescan(self, rows: Ints | None = None) -> None:
        """Look for these records' duplicates again."""
        self._engine.revisit(self._or_all(rows))

    def announce(self, rows: Ints) -> None:
        """Have the next settling report these rows as if they had just arrived."""
        self._touched.arrived.append(rows)

    def settle(self) -> Settled:
        resolution = self._engine.resolve()
        touched, self._touched = self._touched, Unsettled()
        rows = joined([resolution.rows, *touched.arrived, *touched.corrected, *touched.clustered])
        rows = rows[self.is_live(rows)]
        settled = self._published.settle(rows, self._engine.assignments, self.sizes, touched, resolution.cut_short)
        if self._lasts:
            self._journal.unwritten += [settled.changed, settled.deleted]
        return settled

    def compact(self) -> None:
        """Give back the room of replaced and deleted text, if that is most of it. All must be journalled first."""
        if self._store.is_wasteful:
            self._store.compact()
            self._engine.reindex()
            self._corrections.compact(self.rows())
            self._unerased = []

    def erase(self) -> None:
        """Leave nothing of the deleted records in the storage. All must be journalled first."""
        rows, self._unerased = joined(self._unerased), []
        self._store.erase(rows)
        self._corrections.clear(rows)
        self._engine.catch_up()

    # Reads of records

    @property
    def arrivals(self) -> int:
        """How many records have been written, updates included."""
        return self._store.arrivals

    @property
    def field_names(self) -> list[str]:
        return self._store.field_names

    def rows(self) -> Ints:
        """The live rows, oldest record first. A record keeps its row for as long as it is stored."""
        return self._store.rows()

    def is_live(self, rows: Ints) -> Bools:
        return self._store.live[rows]

    def is_listed(self, rows: Ints) -> Bools:
        """Whether each row is of the reference."""
        return self._store.is_listed(rows) & (self.config.reference is not None)

    def ages(self, rows: Ints) -> Ints:
        """How many arrivals came before each record's first. Unlike its row, this lasts through a restore."""
        return self._store.order["age"][rows]

    def written(self, rows: Ints) -> Ints:
        """How many arrivals came before each record's latest."""
        return self._store.order["written"][rows]

    def in_parts(self, rows: Ints | None = None) -> Iterator[Ints]:
        """These rows, or all, in parts whose text is no burden to hold."""
        return parts_of(self._or_all(rows), max(1, _CELLS_AT_ONCE // max(1, len(self.field_names))))

    def _or_all(self, rows: Ints | None) -> Ints:
        return self.rows() if rows is None else rows

    def find(self, keys: Iterable[str]) -> Ints:
        """Each key's row, or -1."""
        return self._store.find(keys)

    def published_under(self, origins: Sequence[str]) -> list[tuple[str, str]]:
        """The origin and key of each record that came under one of these message keys, latest last."""
        return self._store.published_under(origins)

    def keys(self, rows: Ints | None = None) -> pl.Series:
        return self._store.keys(self._or_all(rows))

    def labels(self, name: str, rows: Ints | None = None) -> pl.Series | None:
        """The records' `id`, `source`, `partition` or `document`; None if no record has one."""
        return self._store.labels(name, self._or_all(rows))

    def originals(self, rows: Ints | None = None, names: Sequence[str] | None = None) -> pl.DataFrame:
        return self._store.fields(self._or_all(rows), names)

    def source_numbers(self, rows: Ints) -> Array:
        """A number for each row's source, which `labels` can name for any one of them."""
        return self._store.source_numbers[rows]

    def flat(self, rows: Ints) -> list[dict[str, str]]:
        """Each record's original values by path."""
        return self._store.flat(rows)

    def documents(self, rows: Ints) -> list[str]:
        """Each record as JSON, as it arrived."""
        return self._store.documents(rows)

    def changes(self, rows: Ints | None = None) -> pl.DataFrame:
        """Columns `row`, which is the position among the given rows, `field`, `original`, `corrected` and `why`."""
        return self._corrections.frame(self._or_all(rows))

    def change_lists(self, rows: Ints) -> list[list[Change]]:
        return self._corrections.lists(rows)

    def change_counts(self, rows: Ints | None = None) -> Array:
        return self._corrections.counts[self._or_all(rows)]

    def corrected(self, rows: Ints | None = None) -> pl.DataFrame:
        fields, changes = self.originals(rows), self.changes(rows)
        return corrected(fields, changes) if changes.height else fields

    def results(self, rows: Ints | None = None) -> Array:
        """A copy of each row's `RESULT`."""
        return self._published.results[self._or_all(rows)]

    def result_table(self, rows: Ints | None = None) -> pl.DataFrame:
        """Columns `entity`, `verdict`, `score`, and `cluster`, which is null without a point."""
        results = self.results(rows)
        return pl.DataFrame(
            {
                "entity": self.entity_ids(results["entity"]),
                "verdict": pl.Series(VERDICTS).gather(results["verdict"]),
                "score": results["score"],
                "cluster": pl.Series(results["cluster"], dtype=pl.Int64).replace(UNPLACED, None),
            }
        )

    def unpublished(self) -> Ints:
        """The rows that readers have not been told of."""
        return np.flatnonzero(self._store.live & (self._published.results["revision"] == 0))

    # Reads of pairs

    @property
    def dedup_model(self) -> DedupModel | None:
        return self._engine.model

    @property
    def decision_count(self) -> int:
        return len(self._decisions)

    def decisions_about(self, key: str) -> Mapping[str, Decision]:
        """The decisions on a record, by the other record's key."""
        return self._decisions.about(key)

    def matched(self) -> Ints:
        """The rows that are duplicates of another."""
        return np.flatnonzero(self._store.live & (self._published.results["match"] != NO_ROW))

    def asking(self) -> Ints:
        """The rows that have an open question."""
        return np.flatnonzero(self._store.live & (self._published.results["candidate"] != NO_ROW))

    def explain(self, rows: Ints, others: Ints) -> list[Explanation]:
        return self._engine.explain(rows, others)

    def runners_up(self, rows: Ints) -> Links:
        """In a look-up, each of these rows with its best listed rows, the best first."""
        return self._engine.runners_up(joined([rows]))

    def match_ids(self, rows: Ints) -> pl.Series:
        """In a look-up, the id of each row's match in the reference, or null."""
        matches = self.results(rows)["match"].astype(np.int64)
        ids, found = pl.Series(dtype=pl.String).clear(len(rows)), np.flatnonzero(matches != NO_ROW)
        return ids.scatter(found, self.labels("id", matches[found])) if len(found) else ids

    def check(
        self, fields: pl.DataFrame, source: str | None, partition: str | None
    ) -> tuple[str, list[tuple[int, Explanation]]]:
        """The verdict that one record would get, and the rows that it matches, best first. It is not stored."""
        return self._engine.check(fields, source, partition)

    def calibrate(self, rows: Ints, others: Ints, same: Bools, precision: float) -> Calibration:
        return self._engine.calibrate(rows, others, same, precision)

    def audit(self) -> Audit:
        return self._engine.audit()

    # Reads of entities

    @property
    def sizes(self) -> Array:
        """Every entity's number of members, which is 0 once it is retired or deleted."""
        return self._engine.sizes

    def merged_into(self, entity: int) -> int | None:
        if self._lasts or not 0 <= entity < self._store.height:
            return self._published.lineage.merged_into.get(entity)
        present = int(self._published.results["entity"][entity])
        return None if present == entity else present

    def digests(self) -> Array:
        """For each entity, a number that changes with its members and their corrected values."""
        found = np.zeros(len(self.sizes), np.uint64)
        for rows in self.in_parts():
            versions = [rows, self._store.order["edited"][rows], self._corrections.digests[rows]]
            np.add.at(found, self._published.results["entity"][rows], pl.DataFrame(versions).hash_rows().to_numpy())
        return found

    def split_from(self, entity: int) -> int | None:
        return self._published.lineage.split_from.get(entity)

    def entities(self, rows: Ints | None = None) -> Ints:
        """The entities of these rows, each once, in the order of its first row."""
        entities: Ints = self._published.results["entity"][self._or_all(rows)]
        return entities.compress(pl.Series(entities).is_first_distinct().to_numpy())

    def entity_ids(self, entities: Ints) -> pl.Series:
        return (entity_id(self.shard, 0).removesuffix("0") + pl.Series(entities).cast(pl.String)).alias("entity")

    def members(self, entities: Ints) -> tuple[Ints, Ints]:
        """The members of live entities, entity by entity and oldest first, and how many each has among them.

        Of a huge entity, only the oldest and the newest are given.
        """
        return self._survivors.voters(entities)

    def golden(self, entities: Ints) -> Golden:
        """The golden records of live entities, from the corrected values of their `members`."""
        rows, counts = self.members(entities)
        return self._survivors.golden(rows, counts, self.corrected(rows), self.sizes[entities])

    # The journal

    def journal(self, with_records: bool = True) -> Iterator[Entry]:
        """What has been settled since the last call, or since the restore."""
        return self._journal.entries(with_records)

    def restore(self, log: Iterable[Entry]) -> dict[str, bytes]:
        """Replay a journal, in which the last entry under a key counts. Returns all but the records, for their owners.

        Of the records that the storage holds from a snapshot, only later entries are needed.
        """
        rest, gone = self._journal.replay(log, self._storage.scratch())
        self._unerased.append(gone)
        self._bind(self._decisions.in_order(self._decisions.keys()))
        self._journal.resume(rest)
        return rest
