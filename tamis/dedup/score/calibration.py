"""The thresholds that give a wanted precision on labelled pairs."""

from dataclasses import dataclass

import numpy as np

from tamis.arrays import Bools, Floats

_WORTH_A_QUESTION = 0.08
"""What a question costs, against a duplicate that it finds."""


@dataclass(frozen=True)
class Calibration:
    """Thresholds for a wanted precision, and what to expect of them."""

    merge_at: float
    review_at: float
    precision: float
    recall: float
    """Of the labelled duplicates, the share that merges with no review."""
    reviews_per_record: float


def calibrate(scores: Floats, is_vetoed: Bools, same: Bools, wanted: float) -> Calibration:
    """The lowest thresholds at which the pairs give the wanted precision, and any real hope of a match.

    The reviews are left for the caller to count, since they are not among the labelled pairs alone.
    """
    cuts = np.unique(np.append(scores[~is_vetoed & same], 1.0))
    right = _at_least(scores[~is_vetoed & same], cuts)
    precisions = right / np.maximum(1, _at_least(scores[~is_vetoed], cuts))
    cut = np.argmax(precisions >= min(wanted, precisions.max()))
    merge_at = _rounded_down(cuts[cut])
    below = np.argsort(-scores, kind="stable")
    below = below[scores[below] < merge_at]
    worth = np.cumsum(same[below] - _WORTH_A_QUESTION)
    review_at = _rounded_down(scores[below[worth.argmax()]]) if worth.max(initial=0) > 0 else merge_at
    return Calibration(merge_at, review_at, float(precisions[cut]), float(right[cut] / max(1, same.sum())), 0.0)


def _at_least(scores: Floats, cuts: Floats) -> Floats:
    return len(scores) - np.searchsorted(np.sort(scores), cuts).astype(np.float64)


def _rounded_down(score: float) -> float:
    return max(1e-6, float(np.floor(score * 1e6) / 1e6))
