"""The two thresholds, and what people's answers do to them and to the weights."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tamis.arrays import Bools, Floats
from tamis.dedup import scoring
from tamis.dedup.evidence import Clash, Evidence
from tamis.dedup.sample import Sample
from tamis.dedup.scoring import Weights

MERGE_AT, REVIEW_AT = 0.5, 0.08
"""The chances at which a pair merges and is asked about. Answers tell which scores really have those chances."""
_LEEWAY_OF_SHIFT, _LEEWAY_OF_STRETCH, _LEEWAY_OF_TRAIT = 2.0, 0.3, 0.4
"""How far answers are expected to move the log odds: as a whole, in proportion, and for one trait."""
_SURE_ODDS = 8.0
_ABOVE_EVEN = 0.25
"""What an answer about a good score counts for: such a pair is asked about because its neighbours question it."""
_COST_OF_A_WRONG_MERGE = 1.5
"""What a no counts for against a yes."""
_ANSWERS_TO_OVERRULE = 3


class Taught(NamedTuple):
    weights: Weights
    merge_at: float
    review_at: float


@dataclass(frozen=True)
class Calibration:
    """Thresholds for a wanted precision, and what to expect of them."""

    merge_at: float
    review_at: float
    precision: float
    recall: float
    """Of the labelled duplicates, the share that merges with no review."""
    reviews_per_record: float


def teach(sample: Sample, weights: Weights) -> Taught:
    """Correct the odds by a logistic regression on the answers, whose prior is that nothing needs correcting."""
    if not len(sample.answers):
        return Taught(weights, MERGE_AT, REVIEW_AT)
    evidence = Evidence(*(column[sample.answered] for column in sample.evidence))
    odds = np.clip(_odds(sample, weights)[sample.answered], -_SURE_ODDS, _SURE_ODDS)
    decisive = scoring.objections(evidence, weights)
    # An answer about a pair that was held back, by a difference or for having only names, says nothing of the score.
    free = ~decisive.any(axis=1) & ~scoring.names_alone(evidence, weights)
    traits = scoring.traits(evidence)
    columns = np.column_stack([np.ones(len(odds)), odds, traits])
    leeway = np.array([_LEEWAY_OF_SHIFT, _LEEWAY_OF_STRETCH, *[_LEEWAY_OF_TRAIT] * traits.shape[1]])
    counts = np.where(odds > 0, _ABOVE_EVEN, 1.0) * np.where(sample.answers, 1.0, _COST_OF_A_WRONG_MERGE) * free
    shift, stretch, *taught = _regress(columns, odds, sample.answers, counts, leeway)
    wanted = np.array([MERGE_AT, REVIEW_AT])
    merge_at, review_at = scoring.sigmoid((np.log(wanted / (1 - wanted)) - shift) / max(0.3, 1 + stretch)).tolist()
    overruled = _overruled(evidence, decisive, sample.answers)
    weights = replace(weights, taught=np.array(taught), decisive=weights.decisive & ~overruled[:, :, None])
    return Taught(weights, merge_at, review_at)


def calibrate(sample: Sample, weights: Weights, wanted: float) -> Calibration:
    """The lowest thresholds at which the answered pairs give the wanted precision, and any real hope of a match."""
    scores = chances(sample, weights)
    held = np.count_nonzero(scoring.objections(sample.evidence, weights), axis=1) > 0
    labelled, same, free = scores[sample.answered], sample.answers, ~held[sample.answered]
    cuts = np.unique(np.append(labelled[free & same], 1.0))
    right = _at_least(labelled[free & same], cuts)
    precisions = right / np.maximum(1, _at_least(labelled[free], cuts))
    cut = np.argmax(precisions >= min(wanted, precisions.max()))
    merge_at = _rounded_down(cuts[cut])
    below = np.argsort(-labelled, kind="stable")
    below = below[labelled[below] < merge_at]
    worth = np.cumsum(same[below] - REVIEW_AT)  # Each question costs what a duplicate found is REVIEW_AT times worth.
    review_at = _rounded_down(labelled[below[worth.argmax()]]) if worth.max(initial=0) > 0 else merge_at
    doubtful = (scores >= review_at) & ((scores < merge_at) | held)
    asked = np.unique(sample.right[doubtful], return_index=True)[1]
    return Calibration(
        merge_at=merge_at,
        review_at=review_at,
        precision=float(precisions[cut]),
        recall=float(right[cut] / max(1, same.sum())),
        reviews_per_record=float(sample.shares[doubtful][asked].sum() / max(1, sample.records)),
    )


def chances(sample: Sample, weights: Weights) -> Floats:
    return scoring.sigmoid(_odds(sample, weights))


def _odds(sample: Sample, weights: Weights) -> Floats:
    odds = scoring.log_odds(sample.evidence, weights, scoring.contest(sample.evidence, weights, sample.live))
    return scoring.compete(odds, sample.left, sample.right, sample.sources)


def _regress(columns: Floats, offsets: Floats, answers: Bools, counts: Floats, leeway: Floats) -> Floats:
    """The likeliest coefficients under independent normal priors around zero, by damped Newton steps."""
    coefficients, prior = np.zeros(len(leeway)), np.diag(leeway**-2.0)
    for _ in range(60):
        expected = scoring.sigmoid(offsets + columns @ coefficients)
        slope = columns.T @ (counts * (answers - expected)) - prior @ coefficients
        step = np.linalg.solve((columns.T * (counts * expected * (1 - expected))) @ columns + prior, slope)
        coefficients += step / max(1.0, np.abs(columns @ step).max(initial=0))
    return coefficients


def _overruled(evidence: Evidence, decisive: Bools, same: Bools) -> Bools:
    """By field and clash, whether people keep saying that it does not matter. Jr and Sr always does."""
    overruled = np.zeros((decisive.shape[1], len(Clash)), bool)
    for clash in (Clash.SLIGHT, Clash.SERIAL, Clash.OUTRIGHT):
        asked = decisive & (evidence.clashes == clash)
        yes, no = asked[same].sum(axis=0), asked[~same].sum(axis=0)
        overruled[:, clash] = yes >= _ANSWERS_TO_OVERRULE * (1 + no)
    return overruled


def _at_least(scores: Floats, cuts: Floats) -> Floats:
    return len(scores) - np.searchsorted(np.sort(scores), cuts).astype(np.float64)


def _rounded_down(score: float) -> float:
    return max(1e-6, float(np.floor(score * 1e6) / 1e6))
