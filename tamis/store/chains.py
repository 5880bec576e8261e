"""A hash table from texts to the rows that have them. It holds only hashes, so its owner compares the texts."""

import numpy as np
import polars as pl

from tamis.arrays import Array, Ints
from tamis.kernels import kernel, lean_kernel
from tamis.storage import Storage

_LINK = np.dtype([("hash", "i8"), ("before", "i4"), ("after", "i4")])
"""A row's place in the chain of its slot. Rows count from 1 here, and a row in no chain has the hash 0."""


class Chains:
    def __init__(self, storage: Storage) -> None:
        self._heads, self._links = storage.array("heads", np.int32), storage.array("links", _LINK)
        self._heads.pad(64, 0)
        self._links.pad(1, 0)

    def put(self, rows: Ints, texts: pl.Series) -> None:
        """Each row has this text from now on. A null is none."""
        self._links.pad(int(rows.max(initial=-1)) + 2, 0)
        if len(self._links) > len(self._heads):
            self._heads.truncate(0)
            self._heads.pad(2 << len(self._links).bit_length(), 0)
            hashes, self._links.values["hash"] = self._links.values["hash"].copy(), 0
            _put(np.arange(len(hashes)), hashes, self._heads.values, self._links.values)
        _put(rows + 1, _hashes(texts), self._heads.values, self._links.values)

    def drop(self, rows: Ints) -> None:
        self.put(rows, pl.Series(dtype=pl.String).clear(len(rows)))

    def candidates(self, texts: pl.Series) -> tuple[Ints, Ints]:
        """The place of a text and a row that very likely has it, for every such pair."""
        found = _find(_hashes(texts), self._heads.values, self._links.values)
        return found >> 32, found & 0xFFFFFFFF


def _hashes(texts: pl.Series) -> Ints:
    hashes: Ints = texts.hash().to_numpy().view(np.int64) | (1 << 62)
    return hashes * texts.is_not_null().to_numpy() if texts.has_nulls() else hashes


@lean_kernel
def _put(rows: Ints, hashes: Ints, heads: Array, links: Array) -> None:
    for place in range(len(rows)):
        link = links[rows[place]]
        if link.hash:
            links[link.after].before = link.before
            if link.before:
                links[link.before].after = link.after
            else:
                heads[link.hash & (len(heads) - 1)] = link.after
        link.hash, link.before, link.after = hashes[place], 0, 0
        if link.hash:
            slot = link.hash & (len(heads) - 1)
            link.after, heads[slot] = heads[slot], rows[place]
            links[link.after].before = rows[place]


@kernel
def _find(hashes: Ints, heads: Array, links: Array) -> Ints:
    found, size = np.empty(len(hashes), np.int64), 0
    for place in range(len(hashes)):
        row = heads[hashes[place] & (len(heads) - 1)]
        while row:
            if links[row].hash == hashes[place]:
                if size == len(found):
                    found = np.concatenate((found, found))
                found[size] = place << 32 | row - 1
                size += 1
            row = links[row].after
    return found[:size]
