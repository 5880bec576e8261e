"""Which rows belong to which of some numbered groups, in arrays, with both directions quick to read."""

import numpy as np

from tamis.arrays import Array, Ints
from tamis.dedup.pairs import distinct, starts_of_runs
from tamis.kernels import kernel
from tamis.storage import Storage


class Membership:
    """A group's members are a chain through the rows, oldest first. Its first link and its size are kept by number."""

    def __init__(self, storage: Storage) -> None:
        self._of_row, self._following = storage.array("of row", np.int64), storage.array("following", np.int32)
        self._first, self._sizes = storage.array("first", np.int32), storage.array("sizes", np.int32)

    @property
    def of_row(self) -> Ints:
        """Each row's group, or -1."""
        return self._of_row.values

    @property
    def sizes(self) -> Array:
        return self._sizes.values

    def oldest(self, groups: Ints) -> Ints:
        return self._first.values[groups].astype(np.int64)

    def following(self, rows: Ints) -> Ints:
        """The next member of each row's group; after the last, the row itself."""
        return self._following.values[rows].astype(np.int64)

    def members(self, groups: Ints) -> Ints:
        """The rows of these groups, one group after another."""
        sizes = self.sizes[groups]
        rows = np.empty(sizes.sum(), np.int64)
        _follow(self.oldest(groups), sizes, self._following.values, rows)
        return rows

    def around(self, rows: Ints) -> Ints:
        """The distinct groups of these rows."""
        groups = self.of_row[rows]
        return distinct(groups[groups >= 0])

    def reserve(self, rows: int = 0, groups: int = 0) -> None:
        """Make room for so many rows, in no group, and for so many groups, with no member."""
        self._of_row.pad(rows, -1)
        self._following.pad(rows, -1)
        self._first.pad(groups, 0)
        self._sizes.pad(groups, 0)

    def place(self, rows: Ints, groups: Ints) -> None:
        """Move rows to groups, or out of any with -1."""
        affected = distinct(np.concatenate([self.around(rows), groups[groups >= 0]]))
        members = distinct(np.concatenate([self.members(affected), rows]))
        self.of_row[rows] = groups
        members = members[self.of_row[members] >= 0]
        ordered = np.sort(self.of_row[members] << 32 | members)
        owners, members = ordered >> 32, ordered & 0xFFFFFFFF
        starts = np.flatnonzero(starts_of_runs(owners))
        ends = np.append(starts[1:], len(members))[: len(starts)]
        self._following.values[members[:-1]] = members[1:]
        self._following.values[members[ends - 1]] = members[ends - 1]
        self.sizes[affected] = 0
        self.sizes[owners[starts]] = ends - starts
        self._first.values[owners[starts]] = members[starts]


@kernel
def _follow(firsts: Ints, sizes: Array, following: Ints, rows: Ints) -> None:
    size = 0
    for at in range(len(firsts)):
        row = firsts[at]
        for _ in range(sizes[at]):
            rows[size] = row
            row = following[row]
            size += 1
