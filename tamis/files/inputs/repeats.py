"""Find the rows whose key comes again later, without holding every key in memory."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

import numpy as np
import polars as pl

from tamis.arrays import Array, Ints

_BUCKETS = 64
_BOUNDS = np.arange(1, _BUCKETS, dtype=np.uint64) * np.uint64(2**64 // _BUCKETS)


def digests(keys: pl.Series) -> Array:
    """What `Repeats.add` takes. Mappers compute it side by side."""
    return np.sort(keys.hash().to_numpy())


class Repeats:
    """Hashes go to disk in buckets, each small enough to sort. Only keys whose hash repeats are then compared."""

    def __enter__(self) -> Self:
        with ExitStack() as files:
            self._buckets = [files.enter_context(tempfile.TemporaryFile()) for _ in range(_BUCKETS)]
            self._files = files.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def add(self, hashes: Array) -> None:
        for bucket, part in zip(self._buckets, np.split(hashes, np.searchsorted(hashes, _BOUNDS)), strict=True):
            bucket.write(part.tobytes())

    def superseded(self, keys: Iterable[pl.Series]) -> Ints:
        """Their row numbers, ascending. `keys` is all the keys once more, and is read only if some hash repeats."""
        suspects = np.concatenate([self._repeated(number) for number in range(_BUCKETS)])
        if not len(suspects):
            return np.zeros(0, np.int64)
        found, start = [], 0
        for batch in keys:
            hashes = batch.hash().to_numpy()
            rows = np.flatnonzero(suspects[np.searchsorted(suspects[:-1], hashes)] == hashes)
            # Through a list, or each key would keep its whole batch in memory.
            found.append(pl.DataFrame({"key": pl.Series(batch[rows].to_list(), dtype=pl.String), "row": start + rows}))
            start += len(batch)
        return pl.concat(found).filter(~pl.col("key").is_last_distinct())["row"].to_numpy()

    def _repeated(self, number: int) -> Array:
        self._buckets[number].seek(0)
        hashes = np.sort(np.frombuffer(self._buckets[number].read(), np.uint64))
        return np.unique(hashes[1:][hashes[1:] == hashes[:-1]])
