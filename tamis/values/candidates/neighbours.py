"""Find, for many spellings at once, the few centres that each might be a variant of.

Three searches are joined. Texts one edit apart share a hash of `deletions`. Texts that differ by a whole word, an
initial or their order share a key. And the commonest centres, the only ones common enough to draw a variant from
further off, are compared with everything. The time is linear in the number of spellings.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist, cpdist

from tamis.arrays import Ints, in_slices
from tamis.values.candidates.grams import deletions, digits, spans
from tamis.values.edits.parsing import Parsed
from tamis.values.edits.typos import most_typos

CROWD = 8
"""Of the centres that share a hash or a key, only so many of the commonest are offered."""

_BLOCK = 4_000
_MOST_WORDS = 6
_NUMBER_BITS = 25


class _Deletions:
    """Centres by the hashes of their deletions. A hash lends its low bits to its text's number, to sort as one."""

    def __init__(self, texts: Sequence[str]) -> None:
        hashes, self._centres = self._sorted(texts)
        self._starts = np.flatnonzero(np.diff(hashes, prepend=-1))
        self._hashes = hashes[self._starts]
        self._sizes = np.minimum(np.diff(self._starts, append=len(hashes)), CROWD)

    def join(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        hashes, owners = self._sorted(texts)
        places = np.minimum(np.searchsorted(self._hashes, hashes), len(self._hashes) - 1)
        probes, hits = spans(self._starts[places], self._sizes[places] * (self._hashes[places] == hashes))
        pairs = np.unique(owners[probes] << _NUMBER_BITS | self._centres[hits])
        return pairs >> _NUMBER_BITS, pairs & (1 << _NUMBER_BITS) - 1

    @staticmethod
    def _sorted(texts: Sequence[str]) -> tuple[Ints, Ints]:
        hashes, owners = deletions(texts)
        packed = np.sort((hashes >> np.uint64(_NUMBER_BITS + 1)).astype(np.int64) << _NUMBER_BITS | owners)
        return packed >> _NUMBER_BITS, packed & (1 << _NUMBER_BITS) - 1


class Neighbours:
    """An index of one centre or more, commonest first."""

    def __init__(self, centres: Sequence[Parsed]) -> None:
        self._texts = [centre.text for centre in centres]
        self._limits = np.array([most_typos(len(text)) for text in self._texts], np.uint8)
        self._by_deletion = _Deletions(self._texts)
        self._digits = digits(self._texts)
        self._by_key: dict[str, list[int]] = {}
        for number, centre in enumerate(centres):
            for key in _centre_keys(centre):
                self._by_key.setdefault(key, []).append(number)

    def find(self, spellings: Sequence[Parsed], budget: int) -> tuple[Ints, Ints, Ints]:
        """Spellings, centres and the number of typos between them: 0 where a rule about words may apply.

        `budget` is how many of the commonest centres each spelling may be compared with, if it is short.
        """
        texts = [spelling.text for spelling in spellings]
        found = [self._keyed(spellings), *self._one_edit_away(texts), *self._near_the_commonest(texts, budget)]
        pairs = np.concatenate(found, axis=1)
        ones, others, typos = pairs[:, digits(texts)[pairs[0]] == self._digits[pairs[1]]]
        _, firsts = np.unique(ones * len(self._texts) + others, return_index=True)
        return ones[firsts], others[firsts], typos[firsts]

    def _keyed(self, spellings: Sequence[Parsed]) -> Ints:
        by_key = self._by_key
        found = [
            (number, centre, 0)
            for number, spelling in enumerate(spellings)
            for key in _spelling_keys(spelling)
            if key in by_key
            for centre in by_key[key][:CROWD]
        ]
        return np.array(found, np.int64).reshape(-1, 3).T

    def _one_edit_away(self, texts: list[str]) -> Iterator[Ints]:
        return in_slices(lambda part: self._by_one_edit(texts[part], part.start), len(texts), _BLOCK)

    def _by_one_edit(self, texts: list[str], start: int) -> Ints:
        ones, others = self._by_deletion.join(texts)
        left, right = [texts[one] for one in ones.tolist()], [self._texts[other] for other in others.tolist()]
        typos = cpdist(left, right, scorer=OSA.distance, dtype=np.int64)
        return np.stack([ones + start, others, typos])[:, typos <= self._limits[others]]

    def _near_the_commonest(self, texts: list[str], budget: int) -> Iterator[Ints]:
        work = sum(1 + (len(text) // 16) ** 2 for text in texts)
        centres = self._texts[: budget * len(texts) // work]
        for start in range(0, len(texts) if centres else 0, _BLOCK):
            distances = cdist(texts[start : start + _BLOCK], centres, scorer=OSA.distance, dtype=np.uint8)
            rows, columns = np.nonzero(distances <= self._limits[: len(centres)])
            order = np.lexsort((distances[rows, columns], rows))
            rows, columns = rows[order], columns[order]
            nearest = np.arange(len(rows)) - np.searchsorted(rows, rows) < CROWD
            yield np.stack([rows + start, columns, distances[rows, columns]])[:, nearest]


def _centre_keys(centre: Parsed) -> list[str]:
    """Its words in any order, with initials before the last one, and with the first or the last left out."""
    core = centre.core
    if not 1 < len(core) <= _MOST_WORDS:
        return [centre.text]
    return [" ".join(sorted(core)), _initials(core), *(_one_word_less(core) if len(core) > 2 else ())]


def _spelling_keys(spelling: Parsed) -> list[str]:
    core = spelling.core
    if not 1 < len(core) <= _MOST_WORDS:
        return [spelling.text]
    keys = [" ".join(sorted(core)), *(_one_word_less(core) if len(core) > 2 else core)]
    if spelling.clipped or 1 in map(len, core):
        keys.append(_initials(core))
    return keys


def _one_word_less(core: tuple[str, ...]) -> Iterator[str]:
    """A number is never left out: that would offer every house in a street."""
    if not core[0].isdigit():
        yield " ".join(sorted(core[1:]))
    if not core[-1].isdigit():
        yield " ".join(sorted(core[:-1]))


def _initials(core: tuple[str, ...]) -> str:
    """A key that survives shortening: the last word's start, after the initials of the others."""
    return ".".join([*(word if word.isdigit() else word[0] for word in core[:-1]), core[-1][:4]])
