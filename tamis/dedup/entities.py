"""Who is in which entity. Ids last: the older survives a merge, and the larger part keeps its id in a split."""

import numpy as np

from tamis.arrays import Bools, Growing, Ints
from tamis.kernels import kernel


class Entities:
    """An entity's members are a chain through the rows, oldest first. Its first link and size are kept by id."""

    def __init__(self) -> None:
        self._of_row, self._following = Growing(np.int64), Growing(np.int32)
        self._first, self._sizes = Growing(np.int32), Growing(np.int32)

    @property
    def of_row(self) -> Ints:
        """Each row's entity, or -1 before it is resolved and after it is removed."""
        return self._of_row.values

    @property
    def all_sizes(self) -> Ints:
        return self._sizes.values

    @property
    def next_id(self) -> int:
        return len(self._first)

    def sizes(self, entities: Ints) -> Ints:
        return self._sizes.values[entities].astype(np.int64)

    def oldest(self, entities: Ints) -> Ints:
        return self._first.values[entities].astype(np.int64)

    def members(self, entities: Ints) -> Ints:
        """The rows of these entities, one entity after another."""
        sizes = self.sizes(entities)
        rows = np.empty(sizes.sum(), np.int64)
        _follow(self.oldest(entities), sizes, self._following.values, rows)
        return rows

    def around(self, rows: Ints) -> Ints:
        """The distinct entities of these rows."""
        entities = self.of_row[rows]
        return distinct(entities[entities >= 0])

    def append(self, count: int) -> None:
        self._of_row.extend(np.full(count, -1))
        self._following.extend(np.full(count, -1))

    def reserve(self, next_id: int) -> None:
        for column in (self._first, self._sizes):
            column.extend(np.zeros(max(0, next_id - len(column))))

    def place(self, rows: Ints, entities: Ints) -> None:
        """Move rows to entities, or out of any with -1."""
        affected = distinct(np.concatenate([self.around(rows), entities[entities >= 0]]))
        members = distinct(np.concatenate([self.members(affected), rows]))
        self.of_row[rows] = entities
        members = members[self.of_row[members] >= 0]
        members = members[np.argsort(self.of_row[members] << 32 | members)]
        owners = self.of_row[members]
        starts = np.flatnonzero(_starts_of_runs(owners))
        self._following.values[members[:-1]] = members[1:]
        self._sizes.values[affected] = 0
        self._sizes.values[owners[starts]] = np.append(starts[1:], len(members)) - starts
        self._first.values[owners[starts]] = members[starts]

    def regroup(self, rows: Ints, groups: Ints) -> Ints:
        """Make each group an entity, and return the rows that moved.

        `rows` holds whole entities, and `groups` names each group by a place in it.
        """
        order = np.argsort(rows)
        rows, groups = rows[order], groups[order]
        before = self.of_row[rows]
        former, heirs = _heirs(before[before >= 0], groups[before >= 0])
        ids = np.full(len(rows), -1)
        ids[heirs[::-1]] = former[::-1]  # Of several ids that a group inherits, the lowest is written last.
        eldest = np.full(len(rows), -1)
        eldest[groups[::-1]] = np.arange(len(rows))[::-1]
        fresh = groups[np.sort(eldest[(eldest >= 0) & (ids < 0)])]
        ids[fresh] = self.next_id + np.arange(len(fresh))
        self.reserve(self.next_id + len(fresh))
        moved = np.flatnonzero(ids[groups] != before)
        self.place(rows[moved], ids[groups[moved]])
        return rows[moved]


def distinct(numbers: Ints) -> Ints:
    """The numbers once each, in order: several times quicker than `np.unique`, which hashes before it sorts."""
    ordered = np.sort(numbers)
    return ordered[_starts_of_runs(ordered)]


def among(numbers: Ints, ordered: Ints) -> Bools:
    """Whether each number is one of the sorted others."""
    if not len(ordered):
        return np.zeros(len(numbers), bool)
    found: Bools = ordered.take(ordered.searchsorted(numbers), mode="clip") == numbers
    return found


def _starts_of_runs(ordered: Ints) -> Bools:
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def _heirs(entities: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Each entity in order, and the group with most of its members; in a tie, with the first of them."""
    shares, first, counts = np.unique(entities << 32 | groups, return_index=True, return_counts=True)
    best = shares[np.lexsort((first, -counts, shares >> 32))]
    best = best[_starts_of_runs(best >> 32)]
    return best >> 32, best & 0xFFFFFFFF


@kernel
def _follow(firsts: Ints, sizes: Ints, following: Ints, rows: Ints) -> None:
    size = 0
    for at in range(len(firsts)):
        row = firsts[at]
        for _ in range(sizes[at]):
            rows[size] = row
            row = following[row]
            size += 1
