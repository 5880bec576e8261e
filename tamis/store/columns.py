"""Append-only columns that take one row or a million at the same cost a row."""

from typing import Any

import numpy as np
import polars as pl

from tamis.arrays import Array, Ints

_SEALED = 32_768  # A chunk of this many rows is never copied again, so no append takes long.


def grown(array: Array, size: int, fill: Any) -> Array:
    """An array with room for `size` items. It grows by half, so that appends cost a constant each."""
    if size <= len(array):
        return array
    larger = np.full(max(size, len(array) * 3 // 2), fill, array.dtype)
    larger[: len(array)] = array
    return larger


def spans(starts: Array, counts: Array) -> Ints:
    """Several ranges, end to end.

    >>> spans(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    ends = np.cumsum(counts, dtype=np.int64)
    return np.repeat(starts - (ends - counts), counts) + np.arange(ends[-1] if len(ends) else 0)


def take(frame: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """Some rows of a frame, which may have no columns."""
    return frame[_index(rows)] if frame.width else pl.DataFrame(height=len(rows))


def _index(rows: Ints) -> pl.Series:
    """Polars takes rows by its own index type at once, and by any other only after planning a query."""
    return pl.Series(rows.astype(np.uint32))


class TextColumns:
    """Rows of text in a few chunks. Columns may come and go: a row that lacks one holds null there."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.height = 0
        self._chunks: list[pl.DataFrame] = []
        self._whole: pl.DataFrame | None = None

    def append(self, frame: pl.DataFrame) -> None:
        if not frame.height:
            return
        self.names = list(dict.fromkeys(self.names + frame.columns))
        self.height += frame.height
        self._whole = None
        while self._chunks and self._chunks[-1].height < min(2 * frame.height, _SEALED) and frame.height < _SEALED:
            frame = self._stacked([self._chunks.pop(), frame]).rechunk()
            if frame.height >= _SEALED:
                frame = _repacked(frame)
        self._chunks.append(frame)

    def whole(self) -> pl.DataFrame:
        if self._whole is None:
            self._whole = self._stacked(self._chunks)
        return self._whole

    def take(self, rows: Ints) -> pl.DataFrame:
        if self.whole().width and len(rows) and rows[-1] - rows[0] == len(rows) - 1 and np.all(np.diff(rows) == 1):
            return self.whole().slice(int(rows[0]), len(rows))
        return take(self.whole(), rows)

    def column(self, name: str, rows: Ints) -> pl.Series:
        if name not in self.names or not len(rows):
            return pl.Series(name, dtype=pl.String).clear(len(rows))
        return self.whole().get_column(name)[_index(rows)]

    def copied(self, rows: Ints) -> "TextColumns":
        """These rows alone, sharing no memory with the others."""
        copy = TextColumns()
        copy.names = self.names
        for start in range(0, len(rows), _SEALED):
            copy.append(_repacked(self.take(rows[start : start + _SEALED])))
        return copy

    def _stacked(self, chunks: list[pl.DataFrame]) -> pl.DataFrame:
        if not chunks or not self.names:
            return pl.DataFrame(height=sum(chunk.height for chunk in chunks))
        filled = [chunk if chunk.width else chunk.with_columns(self._null()) for chunk in chunks]
        return pl.concat(filled, how="diagonal", rechunk=False)

    def _null(self) -> pl.Expr:
        return pl.lit(None, pl.String).alias(self.names[0])


def _repacked(frame: pl.DataFrame) -> pl.DataFrame:
    """Polars' text columns point into the buffers that they were made from, however many and however large."""
    return frame.select(pl.all() + "") if frame.width else frame
