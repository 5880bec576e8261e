"""Records by row and by key. Rows are only ever appended: an update is a new row, and the old one dies."""

from collections.abc import Iterable, Sequence

import numpy as np
import orjson
import polars as pl

from tamis.arrays import Array, Ints
from tamis.points import UNPLACED
from tamis.stages.columns import TextColumns, grown
from tamis.stages.corrections import Corrections
from tamis.stages.records import Records

VERDICTS = ("unique", "duplicate", "review")
NO_ROW = -1

# What is known of a row: each column's type, and its value for a new record. An update starts from the old row's.
STATE: dict[str, tuple[type, float]] = {
    "age": (np.int64, 0),  # The record's place in the order of first arrivals.
    "written": (np.int64, 0),  # Its place in the order of latest arrivals.
    "revision": (np.int32, 0),  # 0 until it has been published.
    "entity": (np.int64, -1),
    "verdict": (np.int8, 0),
    "score": (np.float64, 0),
    "match": (np.int32, NO_ROW),
    "candidate": (np.int32, NO_ROW),
    "doubt": (np.float64, 0),
    "priority": (np.float64, 0),
    "cluster": (np.int32, UNPLACED),
}


class Store:
    def __init__(self) -> None:
        self.fields = TextColumns()
        self.labels = TextColumns()
        """Each row's key and id, and where it has them its source, partition, document and origin."""
        self.corrections = Corrections()
        self.arrivals = 0
        self._state: dict[str, Array] = {name: np.zeros(0, kind) for name, (kind, _) in STATE.items()}
        self._state["live"] = np.zeros(0, bool)
        self._alive = 0
        # Filled on demand, because a run over a whole file seldom looks a key up.
        self._row_of: dict[str, int] = {}
        self._indexed = 0

    def __len__(self) -> int:
        return self._alive

    def __getitem__(self, name: str) -> Array:
        """A column of `STATE`, or `live`, for reading and writing."""
        return self._state[name][: self.height]

    @property
    def height(self) -> int:
        """Rows, living and dead."""
        return self.labels.height

    def rows(self) -> Ints:
        """The live rows, oldest record first."""
        rows = np.flatnonzero(self["live"])
        return rows[np.argsort(self["age"][rows], kind="stable")]

    def append(self, records: Records, replaces: Ints) -> Ints:
        """Store records with distinct keys. Each replaces the given row, or `NO_ROW`."""
        rows = np.arange(self.height, self.height + len(replaces))
        labels = {
            "key": records.keys,
            "id": records.ids,
            "source": records.sources,
            "partition": records.partitions,
            "document": records.documents,
            "origin": records.origins,
        }
        self.labels.append(pl.DataFrame({name: column for name, column in labels.items() if column is not None}))
        self.fields.append(records.fields)
        self.corrections.grow(self.height)
        for name, column in self._state.items():
            self._state[name] = grown(column, self.height, STATE[name][1] if name in STATE else False)

        order = self.arrivals + np.arange(len(rows))
        self.arrivals += len(rows)
        self["age"][rows] = order
        updates = replaces != NO_ROW
        if updates.any():
            for name in STATE:
                self[name][rows[updates]] = self[name][replaces[updates]]
            self["live"][replaces[updates]] = False
        self["written"][rows] = order
        self["live"][rows] = True
        self._alive += len(rows) - int(updates.sum())
        return rows

    def remove(self, rows: Ints) -> None:
        self.index()
        for key in self.keys(rows):
            del self._row_of[key]
        self["live"][rows] = False
        self._alive -= len(rows)

    def compact(self) -> None:
        """Keep only the live rows, renumbered in order of age."""
        rows = self.rows()
        renumbered = np.full(self.height + 1, NO_ROW)  # The spare place at the end leaves `NO_ROW` as it is.
        renumbered[rows] = np.arange(len(rows))
        changes = self.corrections.frame(rows)
        self._state = {name: column[rows] for name, column in self._state.items()}
        self.fields, self.labels = self.fields.copied(rows), self.labels.copied(rows)
        for name in ("match", "candidate"):
            self[name][:] = renumbered[self[name]]
        self.corrections = Corrections()
        self.corrections.grow(len(rows))
        self.corrections.replace(np.arange(len(rows)), changes)
        self._row_of, self._indexed = {}, 0
        self.index()

    def index(self) -> None:
        """Make every row findable by its key."""
        if self._indexed < self.height:
            keys = self.labels.whole()["key"].slice(self._indexed).to_list()
            self._row_of.update(zip(keys, range(self._indexed, self.height), strict=True))
            self._indexed = self.height

    def find(self, keys: Iterable[str]) -> Ints:
        """Each key's live row, or `NO_ROW`."""
        self.index()
        return np.array([self._row_of.get(key, NO_ROW) for key in keys], np.int64)

    def keys(self, rows: Array) -> list[str]:
        return self.labels.column("key", rows).to_list() if len(rows) else []

    def published_under(self, origins: Sequence[str]) -> list[tuple[str, str]]:
        """The origin and key of each live record that came under one of these message keys, latest last."""
        if "origin" not in self.labels.names:
            return []
        rows = self.labels.whole()["origin"].is_in(origins).arg_true().to_numpy().astype(np.int64)
        rows = rows[self["live"][rows]]
        rows = rows[np.argsort(self["written"][rows])]
        return list(zip(self.labels.column("origin", rows), self.keys(rows), strict=True))

    def documents(self, rows: Ints) -> list[str]:
        """Each record as JSON, as it arrived."""
        documents: list[str] = self.labels.column("document", rows).to_list()
        if None in documents:
            plain = self.flat(rows)
            return [document or orjson.dumps(plain[place]).decode() for place, document in enumerate(documents)]
        return documents

    def flat(self, rows: Ints) -> list[dict[str, str]]:
        """Each record's original values by path."""
        fields = self.fields.take(rows)
        names = fields.columns
        values = fields.rows() if names else [()] * len(rows)
        return [{name: value for name, value in zip(names, row, strict=True) if value is not None} for row in values]
