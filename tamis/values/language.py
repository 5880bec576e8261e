"""How much a text looks like a right value of its field: a character model of the field's own spellings.

Each character is predicted from the five before it, falling back on fewer (interpolated absolute discounting). A
spelling counts once however often it occurs, because the question is what a *new* value would look like. So a rare
surname that other values also bear is plausible, and a run of letters that no other value has is not.

>>> language = Language(["anna berg", "anna lind", "karl berg", "karl lind", "erik lind"])
>>> plausible, mistyped = language.log_chance(["erik berg", "erik bgre"])
>>> bool(plausible > mistyped + 5)
True
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.values.grams import BASE, characters, spans

ORDER = 5
DISCOUNT = 0.85
ALPHABET = 40


@dataclass
class _Table:
    """The grams of one length. A gram's hash ends in its last character, so those of one context lie together."""

    grams: Array
    contexts: Array
    context_of_gram: Ints
    gram_at: Array
    """For each character of the spellings, the gram that ends there."""

    def weigh(self, weights: Floats) -> None:
        self.counts = np.bincount(self.gram_at, weights, len(self.grams))
        self.totals = np.bincount(self.context_of_gram, self.counts)
        self.kinds = np.bincount(self.context_of_gram, np.minimum(self.counts, 1))


_CHARACTER_BITS = np.uint64(21)


class Language:
    def __init__(self, spellings: Sequence[str]) -> None:
        points, self._owners, places = characters(spellings)
        self._starts = np.flatnonzero(places == 0)
        self._sizes = np.bincount(self._owners)
        self._tables = []
        for hashes in _grams(points, places):
            grams, gram_at = np.unique(hashes, return_inverse=True)
            contexts, context_of_gram = np.unique(grams >> _CHARACTER_BITS, return_inverse=True)
            self._tables.append(_Table(grams, contexts, context_of_gram, gram_at.astype(np.int32)))
        self.weigh(np.ones(len(spellings)))

    def weigh(self, weights: Floats) -> None:
        """Count each spelling only as far as it is believed to be right."""
        self._weights = weights
        by_character = weights[self._owners]
        for table in self._tables:
            table.weigh(by_character)

    def log_chance_without(self, spellings: Ints) -> Floats:
        """The log probability of some of its own spellings, each as if the model had not seen it."""
        owners, places = spans(self._starts[spellings], self._sizes[spellings])
        own = self._weights[spellings][owners]
        chance = np.full(len(places), 1 / ALPHABET)
        for table in self._tables:
            grams = table.gram_at[places]
            contexts, counts = table.context_of_gram[grams], table.counts[grams]
            others = np.maximum(counts - own, 0)
            kinds = table.kinds[contexts] - np.minimum(counts, 1) + np.minimum(others, 1)
            chance = _interpolate(others, table.totals[contexts] - own, kinds, chance)
        return np.bincount(owners, np.log(chance), len(spellings)).astype(np.float64)

    def log_chance(self, texts: Sequence[str]) -> Floats:
        """The log probability of texts that it has not seen."""
        points, owners, places = characters(texts)
        chance = np.full(len(points), 1 / ALPHABET)
        for table, hashes in zip(self._tables, _grams(points, places), strict=True):
            grams, has_gram = _look_up(table.grams, hashes)
            contexts, has_context = _look_up(table.contexts, hashes >> _CHARACTER_BITS)
            totals, kinds = table.totals[contexts] * has_context, table.kinds[contexts] * has_context
            chance = _interpolate(table.counts[grams] * has_gram, totals, kinds, chance)
        return np.bincount(owners, np.log(chance), len(texts)).astype(np.float64)


def _grams(points: Array, places: Ints) -> Iterator[Array]:
    """For each length of context from none up, the hash of the gram that ends at each character."""
    context = np.zeros(len(points), np.uint64)
    for back in range(1, ORDER + 2):
        yield context >> _CHARACTER_BITS << _CHARACTER_BITS | points
        earlier = np.roll(points, back) * (places >= back)
        context = (context + earlier + np.uint64(1)) * BASE


def _look_up(keys: Array, wanted: Array) -> tuple[Ints, Array]:
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return places, keys[places] == wanted


def _interpolate(counts: Floats, totals: Floats, kinds: Floats, shorter: Floats) -> Floats:
    """Take a little from every gram seen, and share it out as the shorter context would."""
    spare = DISCOUNT * np.maximum(kinds, 0) + 0.5
    return (counts - DISCOUNT * np.minimum(counts, 1) + spare * shorter) / (np.maximum(totals, 0) + 0.5)
