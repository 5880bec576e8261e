"""Which pairs to ask about, and in what order: those whose answers would teach most.

Asking only about the closest calls would show one narrow band of scores, and never a silent miss. So every candidate
pair, merged or far apart, draws a lot, and the odds of its lot favour those that the matcher is unsure of. The lot
comes from the two records' own text, so a pair's place in the queue changes only when its score does.
"""

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.dedup.score.odds import chance

_SHARPNESS = 3.0
_DOUBT_OF_THE_MATCHER, _HALVED_BY = 0.8, 50
"""On a new table the matcher's log odds are taken as this much too sure of themselves; so many answers halve that."""
_WANTED, _SHARE, _FEWEST = 150, 0.04, 2
"""How many questions there are beside the close calls: at most so many, and this share of the records."""
_SCALE = 4.0
_LOT_BITS = 40


def priorities(odds: Array, ours: Ints, theirs: Ints, answers: int, records: int) -> Floats:
    """From 0 to 1, for pairs with these fingerprints. A pair that is beyond doubt in a table of this size has 0."""
    unsure = chance(odds / (1 + _DOUBT_OF_THE_MATCHER * _HALVED_BY / (_HALVED_BY + answers)))
    lots = (((ours + theirs) * 0x1E3779B97F4A7C15 >> 23 & (1 << _LOT_BITS) - 1) + 0.5) / (1 << _LOT_BITS)
    drawn = _SHARPNESS * np.log(4 * unsure * (1 - unsure) + 1e-12) - np.log(-np.log(lots))  # Gumbel's trick.
    return np.where(np.abs(odds) < 1 + 0.7 * np.log(records + 1), chance(drawn / _SCALE), 0.0).round(4)


def least_asked(sampled: Floats, share: float, records: int) -> float:
    """The priority from which a pair is asked about, given those of this share of all candidate pairs."""
    wanted = max(1, round(share * min(_WANTED, _FEWEST + _SHARE * records)))
    return max(float(np.sort(sampled)[-wanted]) if len(sampled) >= wanted else 0.0, 1e-4)
