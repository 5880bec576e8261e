"""A field's spellings, ranked, and the links from each to the higher-ranking ones that it might be a variant of."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from tamis.arrays import Floats
from tamis.values.comparison import Comparer
from tamis.values.language import Language
from tamis.values.links import Links
from tamis.values.neighbours import Neighbours
from tamis.values.reading import marks
from tamis.values.slips import Slips

KNOWN_SIZE = 100
"""A value that the user vouches for draws variants as if it had been seen so many times more."""

WIDE_PAIRS = 20_000_000
"""How many comparisons the search among the commonest centres may spend."""

HOPELESS = -2.0
"""A pair is not even compared if the log odds of a slip stay below this on the kindest assumptions."""


class Spellings:
    """Spellings with the same letters and marks form a family, whose commonest member, its head, stands for it.

    A member can only be a variant of its head. A head can be a variant of the head of a larger family.
    """

    def __init__(self, counts: Mapping[str, int], known: Collection[str], lost: int, comparer: Comparer) -> None:
        self._comparer, self.keyboard = comparer, comparer.keyboard
        self.lost = lost
        """How many cells hold spellings that were too rare to be kept."""
        self.values = [*known, *(value for value in counts if value not in known)]
        self.numbers = {value: number for number, value in enumerate(self.values)}
        self.counts = np.array([counts.get(value, 0) for value in self.values], np.int64)
        self.is_known = np.arange(len(self.values)) < len(known)
        readings = [comparer.read(value) for value in self.values]
        self.cores = [reading.core for reading in readings]
        self.heads = self._families([reading.letters for reading in readings])
        self.is_head = self.heads == np.arange(len(self.values))
        families = np.bincount(self.heads, self.counts, len(self.values)).astype(np.int64)
        self.totals = np.where(self.is_head, families, self.counts)
        """The count of a head's whole family, and a member's own."""
        self.to_explain = np.maximum(self.totals, 1)
        self.sizes = self.totals + KNOWN_SIZE * self.is_known.astype(np.float64)
        self.language = Language([" ".join(core) for core in self.cores])

    def count(self, value: str) -> int:
        return int(self.counts[self.numbers[value]])

    def _families(self, letters: list[str]) -> np.ndarray:
        firsts: dict[str, int] = {}
        heads = np.array([firsts.setdefault(text, number) for number, text in enumerate(letters)], np.int64)
        marked: dict[tuple[int, tuple[str, ...]], int] = {}
        for number in np.flatnonzero(np.bincount(heads)[heads] > 1).tolist():
            heads[number] = marked.setdefault((int(heads[number]), marks(self.values[number])), number)
        heads[self.is_known] = np.flatnonzero(self.is_known)
        return heads

    def link(self, settled: Collection[str]) -> Links:
        """The links of every spelling but the known ones and those that are settled already."""
        found = []
        for spelling, centre in self._pairs():
            value = self.values[spelling]
            slips: Slips | None = None if value in settled else self._comparer.compare(value, self.values[centre])
            if slips:
                found.append((spelling, centre, slips))
        return Links(found)

    def _pairs(self) -> Iterator[tuple[int, int]]:
        members = np.flatnonzero(~self.is_head & ((self.counts < self.counts[self.heads]) | self.is_known[self.heads]))
        yield from zip(members.tolist(), self.heads[members].tolist(), strict=True)

        centres = np.flatnonzero(self.is_head & (self.sizes > 1))
        centres = centres[np.argsort(-self.sizes[centres], kind="stable")]
        heads = np.flatnonzero(self.is_head & ~self.is_known)
        if not len(centres) or not len(heads):
            return
        index = Neighbours([self.cores[centre] for centre in centres.tolist()])
        found, near, typos = index.find([self.cores[head] for head in heads.tolist()], WIDE_PAIRS // len(heads))
        spellings, centres = heads[found], centres[near]
        is_rarer = (self.sizes[spellings] < self.sizes[centres]) | self.is_known[centres]
        worth = is_rarer & ((typos == 0) | (self._kindest_odds(spellings, centres, typos) > HOPELESS))
        yield from zip(spellings[worth].tolist(), centres[worth].tolist(), strict=True)

    def _kindest_odds(self, spellings: np.ndarray, centres: np.ndarray, typos: np.ndarray) -> Floats:
        return np.zeros(len(spellings))
