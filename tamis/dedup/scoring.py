"""Turn evidence into a score: the chance that two records describe the same thing.

Three stories can explain a pair. They are *duplicates*; they are *strangers*, who agree only by chance; or they are
*relatives*, such as a household, an office or a product line, whose fields agree together. The odds are those of the
first story against the others, so fields that agree together count for no more than relatives let them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tamis.arrays import Array, Bools, Floats, Ints
from tamis.dedup.evidence import Evidence, Level

UNSEEN = 300
"""A table is taken for a sample of one this much larger, so that nothing looks common in a table of three rows."""
TEMPER = 0.8
"""Relevance and the fields' levels partly say the same, so against relatives each counts for less than its all."""
_PARTIAL_RARITY = 0.3
"""How far the rarity of what unequal values share replaces the usual chance of their level."""
_IDENTICAL_ODDS = 9.0
_ENOUGH_SAID = 0.6
"""The share of a usual record's information that identical records must hold to be duplicates on that ground alone."""
_TOO_LITTLE_SAID, _NAMESAKE_ODDS = 0.45, -0.2
"""Records that have only names to compare, and less than this share of the usual information, stay below even odds."""
_MOSTLY, _WORTH_ASKING = 0.45, -2.0
"""Records that share an identifier, and this share of what can be compared, get at least a review."""
_SERIES_ODDS = -4.0
"""Neighbours in a series are too many to ask about, so they stay below a review."""
_GRID = np.linspace(0.025, 0.975, 20)


@dataclass(frozen=True)
class Story:
    """One way in which a pair comes about."""

    partners: float
    """How many such partners a record has, on average."""
    levels: Floats
    """For each field, the chance of each level where both records have a value."""
    relevance: float
    """The mean relevance of the whole records."""
    spread: float

    def log_density(self, relevance: Array) -> Floats:
        return np.log(self._bell(relevance) / self._area)

    def _bell(self, relevance: Array) -> Floats:
        return np.exp(-0.5 * ((relevance - self.relevance) / self.spread) ** 2) + 1e-6

    @cached_property
    def _area(self) -> float:
        return float(self._bell(_GRID).sum())


@dataclass(frozen=True)
class Weights:
    duplicates: Story
    relatives: tuple[Story, ...]
    """The nearest kind first."""
    strangers: Floats
    """For each field, the chance of each level between two records taken at random."""
    lean: float
    """Log odds for a match that come from the table as a whole."""
    fields: Floats
    """What each field's evidence is multiplied by."""
    information: Floats
    """Each field's share of what a record says, where it has a value."""
    names: Bools
    """The fields that hold names and categories, which namesakes share."""
    identifiers: Bools
    """The fields whose values belong to one thing, such as e-mail addresses."""
    decisive: Bools
    """Whether a clash holds a merge back: by field, kind of clash, and whether an identifier agrees."""
    series: Bools
    """The fields in which most look-alikes differ, as the sizes in a catalogue do."""
    taught: Floats
    """What people's answers add to the log odds, for each of the `traits`."""

    @cached_property
    def against_relatives(self) -> Floats:
        """Log evidence by kind of relative, field and level."""
        ratios = np.log([self.duplicates.levels / story.levels for story in self.relatives])
        return TEMPER * ratios * self.fields[:, None]


@dataclass(frozen=True)
class Contest:
    """Duplicates against each other story, strangers first, for each pair."""

    by_field: Floats
    """Log evidence by story, pair and field."""
    odds: Floats
    """Log odds by story and pair."""

    @property
    def overall(self) -> Floats:
        least = self.odds.min(axis=0)
        overall: Floats = least - np.log(np.exp(least - self.odds).sum(axis=0))
        return overall


def contest(evidence: Evidence, weights: Weights, live: int) -> Contest:
    duplicates, cells = weights.duplicates, _cells(evidence)
    by_field = np.empty((1 + len(weights.relatives), *cells.shape))
    by_field[0] = (np.log(duplicates.levels).take(cells) - _log_chance(evidence, weights, live)) * weights.fields
    by_field[1:] = weights.against_relatives.reshape(len(weights.relatives), -1).take(cells, axis=1)
    odds = by_field @ np.ones(cells.shape[1]) + np.log(duplicates.partners)
    own = duplicates.log_density(np.minimum(evidence.relevance, duplicates.relevance))  # More is never worse.
    for place, story in enumerate(weights.relatives, 1):
        likeness = own - story.log_density(evidence.relevance)
        odds[place] += TEMPER * likeness - np.log(story.partners)
    # Strangers are no more alike as wholes than the most distant relatives.
    odds[0] += np.maximum(likeness, 0) - np.log(live + UNSEEN)
    return Contest(by_field, odds)


def log_odds(evidence: Evidence, weights: Weights, told: Contest) -> Floats:
    odds = told.overall + weights.lean
    if weights.taught.any():
        odds += traits(evidence) @ weights.taught
    equal, compared = evidence.levels == Level.EQUAL, evidence.levels != Level.MISSING
    odds = np.where(names_alone(evidence, weights), np.minimum(odds, _NAMESAKE_ODDS), odds)
    mostly_equal = equal @ weights.information >= _MOSTLY * (compared @ weights.information)
    odds = np.where(vouched_for(evidence, weights.identifiers) & mostly_equal, np.maximum(odds, _WORTH_ASKING), odds)
    if weights.series.any():
        odds = np.where(
            objections(evidence, weights)[:, weights.series].any(axis=1), np.minimum(odds, _SERIES_ODDS), odds
        )
    identical = (equal == compared).all(axis=1) & (evidence.relevance > 0.999)
    return np.where(identical & (equal @ weights.information >= _ENOUGH_SAID), np.maximum(odds, _IDENTICAL_ODDS), odds)


def names_alone(evidence: Evidence, weights: Weights) -> Bools:
    """The pairs that could as well be namesakes, for want of anything else to compare."""
    compared = evidence.levels != Level.MISSING
    alone: Bools = (compared @ weights.information < _TOO_LITTLE_SAID) & ~compared[:, ~weights.names].any(axis=1)
    return alone


def traits(evidence: Evidence) -> Floats:
    """What answers can put weight on: each field's similarity, each field's clash, and the whole relevance."""
    similarities = (2 * evidence.similarities - 1) * (evidence.levels != Level.MISSING)
    return np.column_stack([similarities, evidence.clashes > 0, 4 * (evidence.relevance - 0.5)]).astype(np.float64)


def vouched_for(evidence: Evidence, identifiers: Bools) -> Bools:
    vouched: Bools = (evidence.levels[:, identifiers] == Level.EQUAL).any(axis=1)
    return vouched


def objections(evidence: Evidence, weights: Weights) -> Bools:
    """For each pair and field, whether the difference is decisive."""
    vouched = vouched_for(evidence, weights.identifiers).astype(np.int64)
    return weights.decisive[np.arange(len(weights.decisive)), evidence.clashes, vouched[:, None]]


def compete(odds: Floats, left: Ints, right: Ints, sources: Array) -> Floats:
    """The log odds once a record may have only one partner in any other source, so that rivals share the chance.

    This is belief propagation on a matching: a rival counts for less when it has a good partner elsewhere.
    """
    if (wanted := sources[np.concatenate([right, left])]).max(initial=-1) < 0:
        return odds
    race = races(left, right, sources)
    claims = strengths = np.tile(np.exp(np.clip(odds, -30, 30)), 2) * (wanted >= 0)
    for _ in range(4):
        rivals = np.maximum(np.bincount(race, claims)[race] - claims, 0)
        claims = strengths / (1 + np.roll(rivals, len(odds)))
    shared: Floats = odds - np.log1p(rivals).reshape(2, -1).sum(axis=0)
    return shared


def races(left: Ints, right: Ints, sources: Array) -> Ints:
    """For each pair from its left end and then from its right, a number for that record and the other's source."""
    ends, others = np.concatenate([left, right]), np.concatenate([right, left])
    return np.unique(ends << 32 | (sources[others] + 1), return_inverse=True)[1]


def sigmoid(odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.clip(odds, -40, 40)))
    return chances


def _cells(evidence: Evidence) -> Ints:
    """Each pair's and field's place in a flattened table of fields by levels."""
    return np.arange(evidence.levels.shape[1]) * len(Level) + evidence.levels


def _log_chance(evidence: Evidence, weights: Weights, live: int) -> Floats:
    """For each pair and field, the chance that strangers agree as well. A rare value makes it small."""
    levels, holders = evidence.levels, evidence.holders
    usual = np.log(weights.strangers).take(_cells(evidence))
    others = np.maximum(holders - 2, 0) + (0.3 + UNSEEN * weights.strangers[:, Level.EQUAL]).astype(np.float32)
    partial = (levels > Level.EQUAL) & (levels < Level.DISTANT) & (holders < live)
    trust = (levels == Level.EQUAL) + _PARTIAL_RARITY * partial
    chance: Floats = usual + trust * (np.log(others / (live + UNSEEN)) - usual)
    return chance
