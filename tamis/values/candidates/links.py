"""Links: the pairs of a spelling and a centre that some slips could explain, as arrays."""

from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from tamis.arrays import Array, Bools, Floats, Ints
from tamis.values.edits.slips import SlipKind, Slips

KINDS = tuple(SlipKind)

RISKY = np.array([not kind.is_harmless for kind in KINDS])
TYPOS = np.array([kind.is_typo for kind in KINDS])
_CHANGING = np.array([kind.changes_words for kind in KINDS])


class VariantLinks:
    """Spellings and centres are numbers. The links of one spelling lie together, and it is one of the `suspects`."""

    def __init__(self, found: Iterable[tuple[int, int, Slips]]) -> None:
        ordered = sorted(found, key=itemgetter(0, 1))
        self.spellings: Ints = np.array([link[0] for link in ordered], np.int64)
        self.centres: Ints = np.array([link[1] for link in ordered], np.int64)
        self.slips = [link[2] for link in ordered]
        self.suspects, self._starts, self.groups = np.unique(self.spellings, return_index=True, return_inverse=True)
        self._bounds = [*self._starts.tolist(), len(self)]

        every = [slip for slips in self.slips for slip in slips]
        self.owners = np.repeat(np.arange(len(self)), [len(slips) for slips in self.slips])
        self.kinds: Ints = np.array([slip.kind.index for slip in every], np.int64)
        """The slips of all links in a row: the link that each belongs to, and its kind."""

        self.log_ways = self.over_slips(np.log([slip.ways for slip in every]))
        self.log_crowding = self.over_slips(np.log([slip.crowding for slip in every]))
        self.is_harmless: Bools = self.over_slips(RISKY[self.kinds]) == 0
        self.changes_words: Bools = self.over_slips(_CHANGING[self.kinds]) > 0
        self.typos = self.over_slips(TYPOS[self.kinds])
        self.has_initial: Bools = self.over_slips(self.kinds == SlipKind.INITIAL.index) > 0
        is_ambiguous = np.array([slip.ambiguity is not None for slip in every], np.bool_)
        self.has_plain_typos: Bools = self.over_slips(is_ambiguous | ~TYPOS[self.kinds]) == 0
        """Whether a link is of nothing but typos, none of which may be meant."""
        endings = {"": 0}
        inflections = (slips[0].endings if len(slips) == 1 else "" for slips in self.slips)
        self.endings: Ints = np.array([endings.setdefault(pair, len(endings)) for pair in inflections], np.int64)
        """Links that differ only by the same pair of word endings share a number above 0."""

    def __len__(self) -> int:
        return len(self.slips)

    def over_slips(self, values: Array) -> Floats:
        """Sum over the slips of each link."""
        return np.bincount(self.owners, values, len(self)).astype(np.float64)

    def total(self, values: Array) -> Floats:
        """Sum over the links of each suspect spelling."""
        return np.bincount(self.groups, values, len(self.suspects)).astype(np.float64)

    def best(self, values: Floats) -> Ints:
        """The link of each suspect spelling with the highest value; on a tie, the first."""
        highest = np.flatnonzero(values == np.maximum.reduceat(values, self._starts)[self.groups])
        return highest[np.searchsorted(highest, self._starts)]

    def of(self, group: int) -> range:
        """The links of one suspect spelling."""
        return range(self._bounds[group], self._bounds[group + 1])
