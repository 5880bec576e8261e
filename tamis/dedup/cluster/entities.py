"""Who is in which entity. Ids last: the older survives a merge, and the larger part keeps its id in a split."""

import numpy as np

from tamis.arrays import Ints
from tamis.dedup.membership import Membership
from tamis.dedup.pairs import starts_of_runs


class Entities(Membership):
    def regroup(self, rows: Ints, groups: Ints) -> Ints:
        """Make each group an entity, and return the rows that moved.

        `rows` holds whole entities, in order, and `groups` names each group by a place in it.
        """
        before = self.of_row[rows]
        former, heirs = _heirs(before[before >= 0], groups[before >= 0])
        ids = np.full(len(rows), -1)
        ids[heirs[::-1]] = former[::-1]  # Of several ids that a group inherits, the lowest is written last.
        eldest = np.full(len(rows), -1)
        eldest[groups[::-1]] = np.arange(len(rows))[::-1]
        fresh = groups[np.sort(eldest[(eldest >= 0) & (ids < 0)])]
        ids[fresh] = len(self.sizes) + np.arange(len(fresh))
        self.reserve(groups=len(self.sizes) + len(fresh))
        moved = np.flatnonzero(ids[groups] != before)
        self.place(rows[moved], ids[groups[moved]])
        return rows[moved]


def _heirs(entities: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Each entity in order, and the group with most of its members; in a tie, with the first of them."""
    shares, first, counts = np.unique(entities << 32 | groups, return_index=True, return_counts=True)
    best = shares[np.lexsort((first, -counts, shares >> 32))]
    best = best[starts_of_runs(best >> 32)]
    return best >> 32, best & 0xFFFFFFFF
