"""Who is in which entity. Ids last: the older survives a merge, and the larger part keeps its id in a split."""

import numpy as np

from tamis.arrays import Ints
from tamis.dedup.membership import Membership
from tamis.dedup.pairs import starts_of_runs
from tamis.storage import Storage


class Entities(Membership):
    """With `by_row`, an entity's id is the row of its oldest record. Then any two runs over one input give the same
    id to the same thing, whatever else they decide."""

    def __init__(self, storage: Storage, by_row: bool = False) -> None:
        super().__init__(storage)
        self._by_row = by_row

    def found(self, eldest: Ints) -> Ints:
        """Ids for new entities with these oldest records."""
        ids = eldest if self._by_row else len(self.sizes) + np.arange(len(eldest))
        self.reserve(groups=int(ids.max(initial=-1)) + 1)
        return ids

    def regroup(self, rows: Ints, groups: Ints) -> Ints:
        """Make each group an entity, and return the rows that moved.

        `rows` holds whole entities, in order, and `groups` names each group by a place in it.
        """
        before = self.of_row[rows]
        ids = np.full(len(rows), -1)
        if not self._by_row:
            former, heirs = _heirs(before[before >= 0], groups[before >= 0])
            ids[heirs[::-1]] = former[::-1]  # Of several ids that a group inherits, the lowest is written last.
        eldest = np.full(len(rows), -1)
        eldest[groups[::-1]] = np.arange(len(rows))[::-1]
        founders = np.sort(eldest[(eldest >= 0) & (ids < 0)])
        ids[groups[founders]] = self.found(rows[founders])
        moved = np.flatnonzero(ids[groups] != before)
        self.place(rows[moved], ids[groups[moved]])
        return rows[moved]


def _heirs(entities: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Each entity in order, and the group with most of its members; in a tie, with the first of them."""
    shares, first, counts = np.unique(entities << 32 | groups, return_index=True, return_counts=True)
    best = shares[np.lexsort((first, -counts, shares >> 32))]
    best = best[starts_of_runs(best >> 32)]
    return best >> 32, best & 0xFFFFFFFF
