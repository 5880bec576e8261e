"""What the active models changed in each stored row."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tamis.arrays import Array, Bools, Ints, spans
from tamis.epochs.models import CHANGES
from tamis.series import take
from tamis.storage import Storage
from tamis.store.text_rows import TextRows

Change = tuple[str, str, str, str]
"""Field, original, corrected, why."""
_RUN = np.dtype([("start", "i8"), ("digest", "u8"), ("count", "i2")])


class Corrections:
    """Each row points at a run of changes in one append-only table."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._table, self._runs = TextRows(storage.part("changes")), storage.array("runs", _RUN)

    @property
    def counts(self) -> Array:
        return self._runs.values["count"]

    @property
    def digests(self) -> Array:
        """For each row, a number that changes with its corrected values."""
        return self._runs.values["digest"]

    def grow(self, size: int) -> None:
        self._runs.pad(size, 0)

    def clear(self, rows: Ints) -> None:
        self._table.erase(self._places(rows))
        self._runs.values[rows] = 0

    def replace(self, rows: Ints, changes: pl.DataFrame) -> Bools:
        """Give rows their changes, and say which now read differently. A new reason for the same change is no news."""
        digests = np.zeros(len(rows), np.uint64)
        positions = changes["row"].to_numpy().astype(np.int64)
        if changes.height:
            np.add.at(digests, positions, changes[["field", "corrected"]].hash_rows().to_numpy())
        differs: Bools = digests != self.digests[rows]
        if differs.any():
            self.clear(rows[differs])
            self._point(rows[differs], np.bincount(positions, minlength=len(rows))[differs], self._table.height)
            self.digests[rows] = digests
            order = np.argsort(positions, kind="stable")
            self._table.append(take(changes[CHANGES.names()[1:]], order[differs[positions[order]]]))
        return differs

    def compact(self, rows: Ints) -> None:
        """Keep the changes of these rows alone."""
        counts, places = self.counts[rows], self._places(rows)
        self._table = self._table.copied(places, self._storage.new_part("changes"))
        self.counts[:] = 0
        self._point(rows, counts, 0)

    def _point(self, rows: Ints, counts: Array, start: int) -> None:
        self._runs.values["start"][rows], self.counts[rows] = start + np.cumsum(counts) - counts, counts

    def _places(self, rows: Ints) -> Ints:
        return spans(self._runs.values["start"][rows], self.counts[rows])

    def frame(self, rows: Ints) -> pl.DataFrame:
        """The changes in these rows; `row` is the position among them."""
        counts = self.counts[rows]
        if not counts.any():
            return CHANGES.to_frame()
        positions = pl.Series("row", np.repeat(np.arange(len(rows)), counts))
        return pl.DataFrame([positions, *self._table.take(self._places(rows))])

    def lists(self, rows: Ints) -> list[list[Change]]:
        return listed(self.frame(rows), len(rows)) if self.counts[rows].any() else [[]] * len(rows)


def listed(changes: pl.DataFrame, height: int) -> list[list[Change]]:
    """A frame of changes as one list for each row."""
    lists: list[list[Change]] = [[] for _ in range(height)]
    for row, field, original, corrected, why in changes.rows():
        lists[row].append((field, original, corrected, why))
    return lists


def framed(lists: Sequence[Sequence[Change]]) -> pl.DataFrame:
    """The inverse of `listed`."""
    rows = [(row, *change) for row, changes in enumerate(lists) for change in changes]
    return pl.DataFrame(rows, CHANGES, orient="row") if rows else CHANGES.to_frame()
