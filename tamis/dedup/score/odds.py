"""Chances and log odds."""

import numpy as np

from tamis.arrays import Array, Floats

NEVER = -20.0
"""The log odds of two records that have no field to compare."""


def chance(odds: Array) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.clip(odds, -40, 40, dtype=np.float64)))
    return chances


def log_odds(chances: Array) -> Floats:
    bounded = np.clip(chances, 1e-9, 1 - 1e-9, dtype=np.float64)
    odds: Floats = np.log(bounded / (1 - bounded))
    return odds
