"""Turn evidence into a score: the chance that two records describe the same thing.

Three stories can explain a pair. They are *duplicates*; they are *strangers*, who agree only by chance; or they are
*relatives*, such as a household, an office or a product line, whose fields agree together. The odds are those of the
first story against the other two, so fields that agree together count no more than relatives make them count.
"""

from dataclasses import dataclass

import numpy as np

from tamis.arrays import Array, Bools, Floats, Ints
from tamis.dedup.comparing import Clash, Evidence, Level

BINS = 10
"""The whole records' relevance is counted in this many steps."""
UNSEEN = 300
"""A small table is taken for a sample of one this much larger."""
P = dict(tf=0.3, temper=1.0)


@dataclass(frozen=True)
class Story:
    """One way in which a pair comes about."""

    partners: float
    """How many such partners a record has, on average."""
    levels: Floats
    """For each field, the chance of each level where both records have a value."""
    relevance: Floats
    """The chance of each step of whole-record relevance."""


@dataclass(frozen=True)
class Weights:
    duplicates: Story
    relatives: tuple[Story, ...]
    strangers: Floats
    """For each field, the chance of each level between two records taken at random."""
    fields: Floats
    """What each field's evidence is multiplied by."""
    decisive: Bools
    """For each field, which kinds of clash hold a merge back: without and with an identifier in common."""
    identifiers: Bools
    taught: Floats
    """What answers have added to the log odds, for each of the `traits`."""


def log_likelihoods(evidence: Evidence, weights: Weights, live: int) -> Floats:
    """For each pair, the log of how many pairs like it each story expects: duplicates, strangers, then relatives."""
    stories = (weights.duplicates, *weights.relatives)
    by_level = np.log(np.stack([story.levels for story in stories], axis=-1)) * weights.fields[:, None, None]
    by_step = np.log(np.stack([story.relevance * story.partners for story in stories], axis=-1))
    step = steps(evidence.relevance)
    told = by_step[step]
    for slot, table in enumerate(by_level):
        told += table[evidence.levels[:, slot]]
    chance = (
        np.log(chances(evidence, weights, live)) @ weights.fields
        + np.log(live + UNSEEN)
        + by_step[step, 0]
        - np.log(weights.duplicates.partners)
    )
    return np.column_stack([told[:, 0], chance, told[:, 1:]])


def chances(evidence: Evidence, weights: Weights, live: int) -> Floats:
    """For each pair and field, the chance that strangers agree as well. A rare value makes it small."""
    usual = weights.strangers[np.arange(len(weights.strangers)), evidence.levels]
    shared = (np.maximum(evidence.holders - 2, 0) + 0.3 + UNSEEN * weights.strangers[:, Level.EQUAL]) / (live + UNSEEN)
    partly = np.where(evidence.levels == Level.MISSING, 1.0, usual)
    adjusted = np.where(evidence.holders < live, partly ** (1 - P["tf"]) * shared ** P["tf"], partly)
    return np.where(
        evidence.levels == Level.EQUAL,
        shared,
        np.where((evidence.levels > 0) & (evidence.levels < Level.DISTANT), adjusted, partly),
    )


def steps(relevance: Array) -> Ints:
    return np.minimum((relevance * BINS).astype(np.int64), BINS - 1)


def log_odds(evidence: Evidence, weights: Weights, live: int) -> Floats:
    told = log_likelihoods(evidence, weights, live)
    return told[:, 0] - np.logaddexp.reduce(told[:, 1:], axis=1)


def identified(evidence: Evidence, identifiers: Bools) -> Bools:
    return (evidence.levels[:, identifiers] == Level.EQUAL).any(axis=1)


def objections(evidence: Evidence, weights: Weights) -> Bools:
    """For each pair and field, whether the difference is decisive."""
    vouched = identified(evidence, weights.identifiers).astype(np.int64)
    return weights.decisive[np.arange(len(weights.decisive)), evidence.clashes, vouched[:, None]]


def compete(odds: Floats, left: Ints, right: Ints, sources: Array) -> Floats:
    """Log odds once each record may have only one partner in any other source: rivals share the chance."""
    if not len(odds) or sources.max() < 0:
        return odds
    ends, others = np.concatenate([left, right]), np.concatenate([right, left])
    contest = np.unique(ends << 32 | (sources[others] + 1), return_inverse=True)[1]
    strength = np.tile(np.exp(np.clip(odds, -30, 30)), 2) * (sources[others] >= 0)
    claim = strength
    for _ in range(4):
        rivals = np.maximum(np.bincount(contest, claim)[contest] - claim, 0)
        claim = strength / (1 + np.roll(rivals, len(odds)))
    return odds - np.log1p(rivals).reshape(2, -1).sum(axis=0)


def sigmoid(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(odds, -40, 40)))
