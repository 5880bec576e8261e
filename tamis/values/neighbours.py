"""Find, for many spellings at once, the few centres that each might be a variant of.

Three searches are joined. Texts one edit apart share a hash of `deletions`. Texts that differ by a whole word, an
initial or their order share a key. And the commonest centres, the only ones common enough to draw a variant from
further off, are compared with everything. The time is linear in the number of spellings.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from tamis.arrays import Ints
from tamis.values.grams import deletions, spans
from tamis.values.typos import most_typos

Words = tuple[str, ...]

CROWD = 8
"""Of the centres that share a hash or a key, only so many of the commonest are offered."""

_BLOCK = 2_000
_MOST_WORDS = 6


class Neighbours:
    """An index of centres, given as their core words, commonest first."""

    def __init__(self, centres: Sequence[Words]) -> None:
        self._texts = [" ".join(core) for core in centres]
        self._limits = np.array([most_typos(len(text)) for text in self._texts], np.uint8)
        hashes, owners = deletions(self._texts)
        order = np.lexsort((owners, hashes))
        self._hashes, self._owners = hashes[order], owners[order]
        self._keyed: defaultdict[Words, list[int]] = defaultdict(list)
        for number, core in enumerate(centres):
            for key in _centre_keys(core):
                if len(self._keyed[key]) < CROWD:
                    self._keyed[key].append(number)

    def find(self, spellings: Sequence[Words], budget: int) -> tuple[Ints, Ints, Ints]:
        """Spellings, centres and the least number of typos between them: 0 where a rule about words may apply.

        `budget` is how many of the commonest centres each spelling may be compared with, if it is short.
        """
        texts = [" ".join(core) for core in spellings]
        found = np.concatenate(
            [self._by_key(spellings), self._by_hash(texts), *self._by_distance(texts, budget)], axis=1
        )
        _, firsts = np.unique(found[0] * len(self._texts) + found[1], return_index=True)
        return found[0, firsts], found[1, firsts], found[2, firsts]

    def _by_key(self, spellings: Sequence[Words]) -> Ints:
        centres_of = self._keyed.get
        found = [
            (number, centre, 0)
            for number, core in enumerate(spellings)
            for key in _spelling_keys(core)
            for centre in centres_of(key, ())
        ]
        return np.array(found, np.int64).reshape(-1, 3).T

    def _by_hash(self, texts: list[str]) -> Ints:
        hashes, owners = deletions(texts)
        order = np.argsort(hashes)  # Sorted probes stay in the processor's cache.
        starts, ends = (np.searchsorted(self._hashes, hashes[order], side) for side in ("left", "right"))
        probes, hits = spans(starts, np.minimum(ends - starts, CROWD))
        return np.stack([owners[order[probes]], self._owners[hits], np.ones_like(hits)])

    def _by_distance(self, texts: list[str], budget: int) -> Iterator[Ints]:
        work = sum(1 + (len(text) // 16) ** 2 for text in texts)
        centres = self._texts[: budget * len(texts) // max(work, 1)]
        for start in range(0, len(texts) if centres else 0, _BLOCK):
            distances = cdist(texts[start : start + _BLOCK], centres, scorer=OSA.distance, dtype=np.uint8)
            rows, columns = np.nonzero(distances <= self._limits[: len(centres)])
            order = np.lexsort((distances[rows, columns], rows))
            rows, columns = rows[order], columns[order]
            nearest = np.arange(len(rows)) - np.searchsorted(rows, rows) < CROWD
            yield np.stack([rows + start, columns, distances[rows, columns]])[:, nearest]


def _centre_keys(core: Words) -> set[Words]:
    """Its words in any order, and with one left out or cut down to its initial."""
    keys = {tuple(sorted(core))}
    if 1 < len(core) <= _MOST_WORDS:
        for at, word in enumerate(core):
            keys.add((*core[:at], word[0] + ".", *core[at + 1 :]))
        if len(core) > 2:
            keys.update((core[1:], core[:-1], (*(word[0] for word in core[:-1]), core[-1])))
    return keys


def _spelling_keys(core: Words) -> list[Words]:
    if len(core) < 2:
        return [core]
    keys = [core, tuple(sorted(core)), core[1:], core[:-1]]
    if len(core) <= _MOST_WORDS:
        keys += [(*core[:at], word[0] + ".", *core[at + 1 :]) for at, word in enumerate(core) if len(word) <= 4]
    return keys
