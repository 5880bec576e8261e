"""Links: the pairs of a spelling and a centre that some slips could explain, as arrays."""

from collections.abc import Iterable, Sequence
from math import log

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.values.slips import HARMLESS, Kind, Slips

KINDS = tuple(Kind)


class Links:
    """Spellings and centres are numbers. The links of one spelling lie together, and it is one of the `doubted`."""

    def __init__(self, found: Iterable[tuple[int, int, Slips]]) -> None:
        ordered = sorted(found, key=lambda link: link[:2])
        self.spellings: Ints = np.array([link[0] for link in ordered], np.int64)
        self.centres: Ints = np.array([link[1] for link in ordered], np.int64)
        self.slips: Sequence[Slips] = [link[2] for link in ordered]
        self.doubted, self._starts, self.groups = np.unique(self.spellings, return_index=True, return_inverse=True)

        flat = [
            (link, slip.kind.index, log(slip.ways), log(slip.crowding))
            for link, slips in enumerate(self.slips)
            for slip in slips
        ]
        table = np.array(flat, np.float64).reshape(-1, 4)
        owners, kinds = table[:, 0].astype(np.int64), table[:, 1].astype(np.int64)
        cells = np.bincount(owners * len(KINDS) + kinds, minlength=len(self) * len(KINDS))
        self.kinds = cells.reshape(len(self), len(KINDS)).astype(np.float32)
        """How many slips of each kind each link takes."""
        self.log_ways = np.bincount(owners, table[:, 2], len(self))
        self.log_crowding = np.bincount(owners, table[:, 3], len(self))
        self.is_harmless = ~self.kinds[:, _RISKY].any(axis=1)
        self.changes_words = self.kinds[:, _CHANGING].any(axis=1)

    def __len__(self) -> int:
        return len(self.slips)

    def total(self, values: Floats) -> Floats:
        """Sum over the links of each doubted spelling."""
        return np.bincount(self.groups, values, len(self.doubted)).astype(np.float64)

    def best(self, values: Floats) -> Ints:
        """The link of each doubted spelling with the highest value; on a tie, that to the commoner centre."""
        return np.lexsort((-values, self.groups))[self._starts]

    def of(self, group: int) -> range:
        return range(self._starts[group], self._starts[group + 1] if group + 1 < len(self._starts) else len(self))


_RISKY = np.array([kind not in HARMLESS for kind in KINDS])
_CHANGING = np.array([kind.changes_words for kind in KINDS])
