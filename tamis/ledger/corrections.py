"""What the active models changed in each stored row."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tamis.arrays import Bools, Ints
from tamis.epochs.models import CHANGES
from tamis.store.columns import TextColumns, grown, spans, take

Change = tuple[str, str, str, str]
"""Field, original, corrected, why."""


class Corrections:
    """Each row points at a run of changes in one append-only table."""

    def __init__(self) -> None:
        self._table = TextColumns()
        self._starts = np.zeros(0, np.int64)
        self._digests = np.zeros(0, np.uint64)
        self.counts = np.zeros(0, np.int16)

    def grow(self, size: int) -> None:
        self._starts = grown(self._starts, size, 0)
        self._digests = grown(self._digests, size, 0)
        self.counts = grown(self.counts, size, 0)

    def clear(self, rows: Ints) -> None:
        self._digests[rows] = self.counts[rows] = 0

    def replace(self, rows: Ints, changes: pl.DataFrame) -> Bools:
        """Give rows their changes, and say which now read differently. A new reason for the same change is no news."""
        digests = np.zeros(len(rows), np.uint64)
        positions = changes["row"].to_numpy().astype(np.int64)
        if changes.height:
            np.add.at(digests, positions, changes[["field", "corrected"]].hash_rows().to_numpy())
        differs: Bools = digests != self._digests[rows]
        counts = np.bincount(positions, minlength=len(rows))[differs]
        self._digests[rows] = digests
        self._starts[rows[differs]] = self._table.height + np.cumsum(counts) - counts
        self.counts[rows[differs]] = counts
        if counts.any():
            order = np.argsort(positions, kind="stable")
            self._table.append(take(changes[CHANGES.names()[1:]], order[differs[positions[order]]]))
        return differs

    def frame(self, rows: Ints) -> pl.DataFrame:
        """The changes in these rows; `row` is the position among them."""
        counts = self.counts[rows]
        if not counts.any():
            return CHANGES.to_frame()
        positions = pl.Series("row", np.repeat(np.arange(len(rows)), counts))
        return pl.DataFrame([positions, *self._table.take(spans(self._starts[rows], counts))])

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
