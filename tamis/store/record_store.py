"""The stored records, by row and by key.

A record keeps its row through updates, and no row is used twice, so rows are in the order of first arrival and
others may keep arrays by row. The text is append-only: an update writes a new version, and the row points at that.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import orjson
import polars as pl

from tamis.arrays import Array, Bools, Growing, Ints
from tamis.store.batch import REFERENCE, Records
from tamis.store.columns import TextColumns

NO_ROW = -1

_ORDER = np.dtype([("age", "i8"), ("written", "i8")])


class RecordStore:
    def __init__(self) -> None:
        self.arrivals = 0
        """How many records have been written, updates included."""
        self._fields, self._labels = TextColumns(), TextColumns()
        self._versions, self._live, self._order = Growing(np.int32), Growing(np.bool_), Growing(_ORDER)
        self._sources, self._partitions = _Numbered(), _Numbered()
        self._alive = 0
        # Filled on demand, because a run over a whole file seldom looks a key up.
        self._row_of: dict[str, int] = {}
        self._indexed = 0

    def __len__(self) -> int:
        return self._alive

    @property
    def height(self) -> int:
        """Rows, live and deleted."""
        return len(self._live)

    @property
    def live(self) -> Bools:
        return self._live.values

    @property
    def order(self) -> Array:
        """For each row, how many arrivals came before its first (`age`) and before its latest (`written`)."""
        return self._order.values

    @property
    def source_numbers(self) -> Array:
        """A number for each row's source, or -1."""
        return self._sources.by_row.values

    @property
    def partition_numbers(self) -> Array:
        return self._partitions.by_row.values

    @property
    def field_names(self) -> list[str]:
        return self._fields.names

    @property
    def is_wasteful(self) -> bool:
        """Whether most of the text is of versions that were replaced or deleted."""
        return self._labels.height > 2 * len(self)

    def numbers_of(self, source: str | None, partition: str | None) -> tuple[int, int]:
        """The numbers that a record with this source and partition would have."""
        return self._sources.peek(source), self._partitions.peek(partition)

    def is_listed(self, rows: Ints) -> Bools:
        """Whether each row is of the reference."""
        listed: Bools = self.source_numbers[rows] == self._sources.peek(REFERENCE)
        return listed

    def rows(self) -> Ints:
        """The live rows, oldest record first."""
        return np.flatnonzero(self.live)

    def find(self, keys: Iterable[str]) -> Ints:
        """Each key's row, or `NO_ROW`."""
        self._index()
        return np.array([self._row_of.get(key, NO_ROW) for key in keys], np.int64)

    def expect(self, field_names: Sequence[str]) -> None:
        """Give these fields their order, whether or not a record has them."""
        self._fields.names = list(dict.fromkeys([*field_names, *self._fields.names]))

    def write(self, records: Records, stored: Ints) -> Ints:
        """Store records with distinct keys, and return their rows. `stored` has the row of each, or `NO_ROW`."""
        is_new, rows = stored == NO_ROW, stored.copy()
        added = int(is_new.sum())
        rows[is_new] = self.height + np.arange(added)
        self._versions.extend(np.zeros(added))
        self._live.extend(np.ones(added))
        self._order.extend(np.zeros(added, _ORDER))
        self._sources.extend(records.sources, is_new)
        self._partitions.extend(records.partitions, is_new)
        self._alive += added

        self._versions.values[rows] = self._labels.height + np.arange(len(rows))
        self.order["written"][rows] = self.arrivals + np.arange(len(rows))
        self.order["age"][rows[is_new]] = self.order["written"][rows[is_new]]
        self.arrivals += len(rows)
        labels = {
            "key": records.keys,
            "id": records.ids,
            "source": records.sources,
            "partition": records.partitions,
            "document": records.documents,
            "origin": records.origins,
        }
        self._labels.append(pl.DataFrame({name: column for name, column in labels.items() if column is not None}))
        self._fields.append(records.fields)
        return rows

    def remove(self, rows: Ints) -> None:
        """The rows can still be read until the next `compact`."""
        self._index()
        for key in self.keys(rows):
            del self._row_of[key]
        self.live[rows] = False
        self._alive -= len(rows)

    def compact(self) -> None:
        """Give back the memory of the text that no live row points at."""
        self._index()
        rows = self.rows()
        kept = self._version(rows)
        self._fields, self._labels = self._fields.copied(kept), self._labels.copied(kept)
        self._versions.values[:] = NO_ROW
        self._versions.values[rows] = np.arange(len(rows))

    def fields(self, rows: Ints) -> pl.DataFrame:
        """The original values."""
        return self._fields.take(self._version(rows))

    def labels(self, name: str, rows: Ints) -> pl.Series | None:
        """The rows' `key`, `id`, `source`, `partition`, `document` or `origin`; None if no record has had one."""
        return self._labels.column(name, self._version(rows)) if name in self._labels.names else None

    def keys(self, rows: Array) -> pl.Series:
        return self._labels.column("key", self._version(rows))

    def published_under(self, origins: Sequence[str]) -> list[tuple[str, str]]:
        """The origin and key of each live record that came under one of these message keys, latest last."""
        if "origin" not in self._labels.names:
            return []
        versions = self._labels.whole()["origin"].is_in(origins).arg_true().to_numpy().astype(np.int64)
        keys = self._labels.column("key", versions)
        rows = self.find(keys)
        is_current = (rows != NO_ROW) & (self._version(rows) == versions)
        found = versions[is_current][np.argsort(self.order["written"][rows[is_current]])]
        return list(zip(self._labels.column("origin", found), self._labels.column("key", found), strict=True))

    def documents(self, rows: Ints) -> list[str]:
        """Each record as JSON, as it arrived."""
        documents: list[str] = self._labels.column("document", self._version(rows)).to_list()
        if None in documents:
            plain = self.flat(rows)
            return [document or orjson.dumps(plain[place]).decode() for place, document in enumerate(documents)]
        return documents

    def flat(self, rows: Ints) -> list[dict[str, str]]:
        """Each record's original values by path."""
        fields = self.fields(rows)
        names = fields.columns
        values = fields.rows() if names else [()] * len(rows)
        return [{name: value for name, value in zip(names, row, strict=True) if value is not None} for row in values]

    def _version(self, rows: Array) -> Ints:
        return self._versions.values[rows].astype(np.int64)

    def _index(self) -> None:
        if self._indexed < self.height:
            rows = np.arange(self._indexed, self.height)
            self._row_of.update(zip(self.keys(rows).to_list(), rows.tolist(), strict=True))
            self._indexed = self.height


class _Numbered:
    """A label of each row as a number, in the order of first sight. A row without one has -1."""

    def __init__(self) -> None:
        self.by_row = Growing(np.int32)
        self._numbers: dict[str, int] = {}

    def extend(self, labels: pl.Series | None, chosen: Bools) -> None:
        if labels is None:
            self.by_row.extend(np.full(chosen.sum(), -1))
            return
        numbers = self._numbers
        found = [numbers.setdefault(label, len(numbers)) if label else -1 for label in labels.filter(chosen).to_list()]
        self.by_row.extend(np.array(found, np.int32))

    def peek(self, label: str | None) -> int:
        return self._numbers.get(label, len(self._numbers)) if label else -1
