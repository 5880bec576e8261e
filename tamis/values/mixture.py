"""K-means with soft assignments: fit a field's rates and its centres together.

Each round assigns every spelling to its candidate centres by the odds (map), then recomputes which spellings are
centres, their counts, and the rates of each story (reduce). It stops when no assignment moves. In a field without
errors the rates of slips fall towards zero, and with them the will to correct anything.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.values.links import Links
from tamis.values.odds import SIBLINGS, SLIPS, Story, log_recurrence
from tamis.values.spellings import Spellings

MOST_ROUNDS = 25
SETTLED = 0.02
"""The rounds end once no spelling's chance of being a variant moves by more."""

SLIP_TRUST = 100
"""How many cells the prior rates of slips are worth."""
SIBLING_TRUST = 100
"""How many right values the prior rates of siblings are worth."""
COUNT_TRUST = 3
"""How many right values the prior on their counts, Zipf's law, is worth."""

_VARIETIES = (3.0, 10.0, 30.0, 100.0, 300.0)
_VARIETY_PRIOR = np.log([0.002, 0.02, 0.3, 0.4, 0.3])
_SURE = 30.0


@dataclass(frozen=True)
class Rates:
    """What has been learned about a field."""

    slips: Story = SLIPS
    siblings: Story = SIBLINGS
    variety: float = 100.0

    def to_json(self) -> dict[str, Any]:
        return {"slips": self.slips.to_json(), "siblings": self.siblings.to_json(), "variety": self.variety}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(Story.from_json(data["slips"]), Story.from_json(data["siblings"]), data["variety"])


@dataclass(frozen=True)
class Evidence:
    """What is known of the links apart from their slips."""

    sizes: Floats
    """For each link, the count of its centre."""
    context: Floats
    """For each link, the log likelihood ratio that the records' other fields give."""
    counts: Ints
    """For each doubted spelling, its count."""
    log_count_chance: Floats
    """For each doubted spelling, the log of the share of right values that have its count."""
    log_strangers: Floats
    """For each doubted spelling, the log of the chance that some unrelated right value is spelled so."""


@dataclass(frozen=True)
class Assignment:
    as_slip: Floats
    """For each link, the chance that the spelling is a variant of that centre."""
    as_sibling: Floats
    """For each link, the chance that the spelling is a right value derived from that centre."""


def assign(links: Links, rates: Rates, evidence: Evidence) -> Assignment:
    """The map step."""
    expected, total, slips = _expected(links, rates, evidence)
    siblings = np.exp(rates.siblings.log_chance(links) + links.log_crowding)
    is_stranger_possible = links.total(1.0 - links.changes_words) == 0
    right = links.total(siblings) + np.exp(evidence.log_strangers) * is_stranger_possible + 1e-300
    supported = expected * np.exp(evidence.context)
    support = links.total(supported)

    log_odds = log_recurrence(total, evidence.counts, slips, rates.variety) + np.log(support / total)
    log_odds -= np.log(right) + evidence.log_count_chance
    log_odds[links.total(links.is_harmless * 1.0) > 0] = _SURE
    is_variant = 1 / (1 + np.exp(-np.clip(log_odds, -_SURE, _SURE)))
    return Assignment(
        (is_variant / support)[links.groups] * supported, ((1 - is_variant) / right)[links.groups] * siblings
    )


def _expected(links: Links, rates: Rates, evidence: Evidence) -> tuple[Floats, Floats, Floats]:
    """The mean count of slips along each link; their sum for each spelling; and all slips of its likeliest centre."""
    expected = evidence.sizes * np.exp(rates.slips.log_chance(links)) + 1e-200
    slips = evidence.sizes[links.best(expected)] * rates.slips.rates.sum()
    return expected, links.total(expected), slips + 1e-9


def fit(links: Links, spellings: Spellings, context: Floats) -> tuple[Rates, Floats, Floats]:
    """The rates, each link's chance of being a slip, and each spelling's chance of being right."""
    counts, language = spellings.to_explain, spellings.language
    rates, is_right = Rates(), np.ones(len(counts))
    as_slip = np.zeros(len(links))
    for round_ in range(MOST_ROUNDS):
        if round_ in (0, 1, 2, 4, 8):
            language.weigh(is_right if round_ else _first_guess(links, counts))
            log_chance = language.log_chance_without(links.doubted)
        gathered = np.bincount(links.centres, as_slip * (counts * spellings.is_head)[links.spellings], len(counts))
        evidence = Evidence(
            sizes=((spellings.sizes + gathered) * np.maximum(is_right, 1e-6))[links.centres],
            context=context,
            counts=counts[links.doubted],
            log_count_chance=_log_count_chance(spellings, is_right, counts[links.doubted], is_right[links.doubted]),
            log_strangers=log_chance + np.log(is_right.sum() + spellings.lost),
        )
        assignment = assign(links, rates, evidence)
        moved = np.abs(assignment.as_slip - as_slip).max(initial=0)
        as_slip = assignment.as_slip
        is_right[links.doubted] = np.maximum(1 - links.total(as_slip), 0)
        rates = _refit(links, rates, evidence, assignment, counts, is_right)
        if moved < SETTLED:
            break
    return rates, as_slip, is_right


def _first_guess(links: Links, counts: Ints) -> Floats:
    """At first a spelling far rarer than a neighbour teaches the language little, lest like typos vouch for each other."""
    weights = np.ones(len(counts))
    np.minimum.at(weights, links.spellings, 5 * counts[links.spellings] / np.maximum(counts[links.centres], 1))
    return weights


def log_share_seen_once(spellings: Spellings, is_right: Floats) -> float:
    return float(_log_count_chance(spellings, is_right, np.ones(1, np.int64), np.zeros(1))[0])


def _log_count_chance(spellings: Spellings, is_right: Floats, counts: Ints, left_out: Floats) -> Floats:
    """The log of the share of right values that have each count, leaving out the spelling in question."""
    histogram = np.bincount(np.log2(spellings.to_explain).astype(np.int64), is_right)
    histogram[0] += spellings.lost
    octaves = np.log2(counts).astype(np.int64)
    others = np.maximum(histogram[octaves] - left_out, 0)
    share = (others + COUNT_TRUST * 0.5 ** (octaves + 1)) / (histogram.sum() - left_out + COUNT_TRUST)
    return np.asarray(np.log(share) - octaves * np.log(2))


def _refit(
    links: Links, rates: Rates, evidence: Evidence, assignment: Assignment, counts: Ints, is_right: Floats
) -> Rates:
    """The reduce step. A variant that recurs teaches less than as many different ones would."""
    cells = assignment.as_slip * counts[links.spellings]
    refitted = replace(
        rates,
        slips=SLIPS.refitted(links, cells, float(counts.sum()), SLIP_TRUST),
        siblings=SIBLINGS.refitted(links, assignment.as_sibling, float(is_right[counts > 1].sum()), SIBLING_TRUST),
    )
    _, total, slips = _expected(links, refitted, evidence)
    weights = links.total(assignment.as_slip * links.changes_words)
    fits = [_log_likelihood(total, evidence.counts, slips, variety) @ weights for variety in _VARIETIES]
    return replace(refitted, variety=_VARIETIES[int(np.argmax(fits + _VARIETY_PRIOR))])


def _log_likelihood(expected: Floats, counts: Ints, slips: Floats, variety: float) -> Floats:
    """Of a variant's count, given that it occurs at all."""
    rate = np.maximum(variety * expected / slips * np.log1p(slips / variety), 1e-300)
    return np.asarray(log_recurrence(expected, counts, slips, variety) - rate - np.log(-np.expm1(-rate)))
