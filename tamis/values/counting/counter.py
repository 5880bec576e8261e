"""Counts of texts in bounded memory, which can be merged and taken back.

>>> tally = BoundedCounter()
>>> tally.update({"Lyon": 3, "Lyno": 1, "Nice": 2})
>>> tally.trim(2)
>>> tally.counts, tally.lost
({'Lyon': 3, 'Nice': 2}, 1)
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np

SLACK = 1.5
"""A tally outgrows its capacity by this factor before it is trimmed, which gives a new text time to recur."""


@dataclass
class BoundedCounter:
    counts: dict[str, int] = field(default_factory=dict)
    """Never 0. Negative where the tally is a delta that takes back more than it adds."""

    lost: int = 0
    """How many occurrences belong to texts that were not kept."""

    def update(self, counts: Mapping[str, int], sign: int = 1) -> None:
        held = self.counts
        for text, count in counts.items():
            total = held.pop(text, 0) + sign * count
            if total < 0 and self.lost:
                # It takes back a text that was not kept. Remembering that would keep a deleted value for ever.
                self.lost = max(1, self.lost + total)
            elif total:
                held[text] = total

    def merge(self, other: "BoundedCounter") -> None:
        self.update(other.counts)
        self.lost += other.lost

    def bound(self, capacity: int) -> None:
        if len(self.counts) > SLACK * capacity:
            self.trim(capacity)

    def trim(self, capacity: int) -> None:
        """Keep the commonest texts, and every retraction."""
        for text in self._ranked()[capacity:]:
            self.lost += self.counts.pop(text)

    def live(self) -> dict[str, int]:
        """The texts that some record holds, commonest first."""
        return {text: self.counts[text] for text in self._ranked()}

    def _ranked(self) -> list[str]:
        """Ties go by checksum, so that all tallies favour the same texts, and those are a fair sample."""
        texts = list(self.counts)
        counts = np.fromiter(self.counts.values(), np.int64, len(texts))
        checksums = np.fromiter(map(crc32, map(str.encode, texts)), np.int64, len(texts))
        order = np.argsort(-(counts << 32) - checksums)[: np.count_nonzero(counts > 0)]
        return [texts[index] for index in order.tolist()]
