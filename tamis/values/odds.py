"""The odds that a spelling is a variant, and the rates that they rest on.

Three stories can account for a spelling that lies near a centre.

- It is a *slip*. Slips come in proportion to the centre's count, and one that has been made tends to be made again
  (a Dirichlet process), so a common centre may have a variant that recurs, and a rare one may not.
- It is a *sibling*: a right value derived from the centre, as Mario is from Maria. A rare centre has as many
  siblings as a common one, and a sibling's count is that of any right value.
- It is a *stranger*: a right value that lies there by chance, as likely as the field's `Language` finds it.
"""

from dataclasses import dataclass
from math import lgamma
from typing import Any, Self

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.values.links import KINDS, Links


@dataclass(frozen=True)
class Story:
    """How often each kind of difference occurs."""

    rates: Floats
    further: float
    """The chance of one more difference in a spelling that has one."""

    def log_chance(self, links: Links) -> Floats:
        """For each link, the log of how often a centre gives rise to this very spelling."""
        total = self.rates.sum()
        each = np.log(self.further * self.rates / total)
        return np.asarray(links.kinds @ each + np.log(total / self.further) - links.log_ways)

    def refitted(self, links: Links, weights: Floats, occasions: float, trust: float) -> "Story":
        """This prior, worth `trust` occasions, updated by how often each link came about in this way."""
        slips = links.kinds.sum(axis=1)
        seen = (weights / slips) @ links.kinds
        further = (weights @ (slips - 1) + self.further * _FURTHER_TRUST) / (weights @ slips + _FURTHER_TRUST)
        return Story((seen + trust * self.rates) / (occasions + trust), float(further))

    def to_json(self) -> dict[str, Any]:
        rates = {kind.name.lower(): float(rate) for kind, rate in zip(KINDS, self.rates, strict=True)}
        return {"rates": rates, "further": self.further}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(np.array([data["rates"][kind.name.lower()] for kind in KINDS]), data["further"])


_FURTHER_TRUST = 20

SLIPS = Story(np.array([kind.slip_rate for kind in KINDS]), further=0.25)
SIBLINGS = Story(np.array([kind.sibling_rate for kind in KINDS]), further=0.15)

_lgamma = np.vectorize(lgamma, otypes=[np.float64])


def log_recurrence(expected: Floats, counts: Ints, slips: Floats, variety: float) -> Floats:
    """The log odds of a variant's count against a count of 0.

    `expected` is its mean count and `slips` that of all its centre's variants. The lower the `variety`, the more
    the same slips recur.
    """
    shape = np.maximum(variety * expected / slips, 1e-300)
    ways = np.log(shape)
    again = counts > 1
    ways[again] = _lgamma(shape[again] + counts[again]) - _lgamma(shape[again]) - _lgamma(counts[again] + 1)
    return np.asarray(ways + counts * np.log(slips / (slips + variety)))
