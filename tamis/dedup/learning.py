"""Learn the weights from unlabelled pairs, by a few rounds of expectation-maximisation over the stories.

Left to itself that method finds duplicates in any table, if need be by calling its households so. What anchors it are
the *seeds*, the pairs that need no model: nearly identical records, or across sources a record's clear favourite. With
few seeds the duplicates' story stays as it was assumed, and stays rare.
"""

from dataclasses import replace

import numpy as np

from tamis.arrays import Bools, Floats, Steps
from tamis.dedup import priors
from tamis.dedup.differences import decisive_clashes
from tamis.dedup.evidence import Clash, Evidence, Level
from tamis.dedup.kinds import Kind
from tamis.dedup.profile import Profile
from tamis.dedup.sample import Sample
from tamis.dedup.scoring import UNSEEN, Story, Weights, compete, contest, races, sigmoid, vouched_for

_ROUNDS = 3
"""More rounds let relatives take over the dirtiest duplicates."""
_PRIOR_PAIRS, _PRIOR_RECORDS = 20, 100
"""What an assumed story is worth, in pairs for its shape and in records for how common it is."""
_SEED_RELEVANCE, _SEED_MARGIN, _SEED_FIELDS = 0.8, 0.12, 5
_FINE_BITS, _PERSONAL_BITS = 8, 15
_HALF_TRUSTED = 30
"""With this many seeds, the data and the assumption count equally in the duplicates' story."""
_MOST_PER_SEED = 6
"""Duplicates can outnumber their seeds this many times."""
_CAUTION, _BOLDNESS, _BOLDNESS_ACROSS_SOURCES, _HALF_BOLD = -1.0, 3.0, 6.0, 0.05
"""Log odds with no seeds; what is added as seeds become common; and the seeds per record that add half of it."""


def learn_weights(sample: Sample, profile: Profile) -> Steps[Weights]:
    strangers = priors.with_missing(_tally(sample.random, None) + UNSEEN * priors.STRANGERS)
    assumed = priors.stories(profile, strangers)
    weights = _untaught(profile, assumed, strangers)
    seeds, same, favourites = _first_guess(sample, weights)
    seed_count = float(sample.shares @ seeds)
    for round_ in range(_ROUNDS):
        yield
        told = contest(sample.evidence, weights, sample.live)
        if round_:
            same = sigmoid(compete(told.overall, sample.left, sample.right, sample.sources))
        same = np.maximum(same, 0.9 * seeds)
        # Across sources, every candidate but a record's favourite is known to be no duplicate.
        others = (1 - (same if favourites is None else favourites)) * np.exp(told.overall - told.odds[1:])
        weights = replace(
            weights,
            duplicates=_fit_duplicates(sample, same, assumed[0], seed_count),
            relatives=tuple(_fit_relatives(sample, *fitted) for fitted in zip(others, assumed[1:], strict=True)),
        )
    yield
    rate = 2 * seed_count / (sample.records + _PRIOR_RECORDS)
    boldness = _BOLDNESS_ACROSS_SOURCES if sample.has_sources else _BOLDNESS
    lean = _CAUTION + boldness * rate / (rate + _HALF_BOLD)
    decisive, series = decisive_clashes(sample, same, told, profile, weights.identifiers)
    return replace(weights, lean=lean, decisive=decisive, series=series)


def _untaught(profile: Profile, assumed: tuple[Story, ...], strangers: Floats) -> Weights:
    bits = np.array([0.0 if field.bookkeeping else max(1.0, field.bits) for field in profile])
    return Weights(
        duplicates=assumed[0],
        relatives=assumed[1:],
        strangers=strangers,
        lean=_CAUTION,
        fields=np.array([field.weight for field in profile]),
        information=bits / max(1.0, bits @ [field.filled for field in profile]),
        names=np.array([field.kind in (Kind.PERSON, Kind.CATEGORY) for field in profile], bool),
        identifiers=_identifiers(profile),
        decisive=np.zeros((len(profile), len(Clash), 2), bool),
        series=np.zeros(len(profile), bool),
        taught=np.zeros(2 * len(profile) + 1),
    )


def _identifiers(profile: Profile) -> Bools:
    """E-mail addresses and fine codes. Beside the first, a code must be finer than a postcode, which homes share."""
    mailboxes = [field.kind == Kind.EMAIL and field.bits > _FINE_BITS for field in profile]
    least = _PERSONAL_BITS if any(mailboxes) else _FINE_BITS
    codes = [field.kind == Kind.CODE and field.bits > least for field in profile]
    return np.array([mailbox or code for mailbox, code in zip(mailboxes, codes, strict=True)], bool)


def _first_guess(sample: Sample, weights: Weights) -> tuple[Bools, Floats, Floats | None]:
    """With no model: the seeds, each pair's chance of being duplicates, and of being each other's favourites."""
    relevance = sample.evidence.relevance.astype(np.float64)
    clashing = (sample.evidence.clashes > Clash.SLIGHT).any(axis=1)
    seeds = (relevance >= _SEED_RELEVANCE) & ~clashing
    if not sample.has_sources:
        # One stray field, such as the clerk's name, must not hide records that are the same in all else.
        equal, levels = sample.evidence.levels == Level.EQUAL, sample.evidence.levels
        one_stray = ((levels != Level.MISSING) & ~equal).sum(axis=1) <= 1
        seeds |= one_stray & (equal.sum(axis=1) >= _SEED_FIELDS) & vouched_for(sample.evidence, weights.identifiers)
        return seeds, sigmoid(20 * (relevance - 0.6)) * np.where(clashing, 0.3, 1.0), None
    favourites = sigmoid(compete(40 * relevance - 2, sample.left, sample.right, sample.sources))
    margins = _margins(relevance, sample)
    seeds = (seeds & (margins > 0)) | (margins > _SEED_MARGIN)
    return seeds, favourites * sigmoid(20 * (relevance - 0.25)), favourites


def _margins(relevance: Floats, sample: Sample) -> Floats:
    """How far each pair is ahead of the best rival of either record. With none in sight, one of 0.1 is supposed."""
    race, entries = races(sample.left, sample.right, sample.sources), np.tile(relevance, 2)
    best = np.zeros(race.max() + 1)
    np.maximum.at(best, race, entries)
    leading = entries == best[race]
    second = np.where(np.bincount(race, leading) > 1, best, 0.1)
    np.maximum.at(second, race[~leading], entries[~leading])
    margins: Floats = relevance - np.where(leading, second[race], best[race]).reshape(2, -1).max(axis=0)
    return margins


def _fit(sample: Sample, membership: Floats, assumed: Story, trust: float) -> Story:
    """The story of the pairs that belong to it. Its levels keep `1 - trust` of the assumption, whatever the data."""
    counts, relevance = membership * sample.shares, sample.evidence.relevance
    total = counts.sum() + _PRIOR_PAIRS
    levels = priors.with_missing(_tally(sample.evidence, counts) + _PRIOR_PAIRS * assumed.levels[:, 1:])
    mean = (counts @ relevance + _PRIOR_PAIRS * assumed.relevance) / total
    return Story(
        partners=float(2 * counts.sum() + _PRIOR_RECORDS * assumed.partners) / (sample.records + _PRIOR_RECORDS),
        levels=trust * levels + (1 - trust) * assumed.levels,
        relevance=float(mean),
        spread=float(np.sqrt((counts @ (relevance - mean) ** 2 + _PRIOR_PAIRS * assumed.spread**2) / total)),
    )


def _fit_duplicates(sample: Sample, same: Floats, assumed: Story, seeds: float) -> Story:
    trust = min(0.95, seeds / (seeds + _HALF_TRUSTED))
    fitted = _fit(sample, same, assumed, trust)
    most = (2 * _MOST_PER_SEED * seeds + _PRIOR_RECORDS * assumed.partners) / (sample.records + _PRIOR_RECORDS)
    least_relevance = 0.3 if sample.has_sources else 0.65
    return replace(
        fitted,
        partners=min(fitted.partners, most),
        relevance=max(least_relevance, trust * fitted.relevance + (1 - trust) * assumed.relevance),
        spread=max(fitted.spread, assumed.spread),
    )


def _fit_relatives(sample: Sample, membership: Floats, assumed: Story) -> Story:
    """Relatives are kept from growing as alike as duplicates, or the two stories could change places."""
    fitted = _fit(sample, membership, assumed, trust=0.85)
    return replace(fitted, relevance=min(fitted.relevance, 0.5), spread=min(fitted.spread, 0.17))


def _tally(evidence: Evidence, counts: Floats | None) -> Floats:
    """For each field, the pairs at each level but MISSING."""
    rows = [np.bincount(levels, counts, len(Level))[1:] for levels in evidence.levels.T]
    return np.array(rows, np.float64).reshape(-1, len(Level) - 1)
