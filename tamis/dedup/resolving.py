"""Resolve some rows against everything stored: score their candidates, group them, and find what is left to ask.

Nothing is remembered between calls but the entities, so an arrival, an update, a decision and a slice of a rescan are
all this one operation. The entities that the rows may join are taken apart and formed again with them, which makes
the result nearly independent of the order of arrival.
"""

from typing import NamedTuple

import numpy as np

from tamis.arrays import Array, Bools, Floats, Ints, in_slices
from tamis.dedup import scoring
from tamis.dedup.blocking import SLICE, BlockingIndex
from tamis.dedup.decisions import Decisions
from tamis.dedup.entities import Entities, among, distinct
from tamis.dedup.judging import Judge
from tamis.dedup.linking import Bond, Links, Rules, bridges, group, pair_codes, pairs_of, pairs_within

WHOLE = 80
"""In a group of up to this many records every pair is compared. A larger entity is not taken apart by a newcomer."""


_NO_LINKS = Links(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0, np.int8))


class Grouping(NamedTuple):
    rows: Ints
    """Every row involved, in order. The other members refer to places in it."""
    groups: Ints
    inside: Links
    """The links within groups."""
    doubts: Links
    """The links between groups that a person could still join."""
    cut_short: int


class Resolver:
    """One resolution. It keeps the pairs that it has scored, in the order of their codes."""

    def __init__(self, store: BlockingIndex, entities: Entities, decisions: Decisions, judge: Judge) -> None:
        self._store, self._entities, self._decisions, self._judge = store, entities, decisions, judge
        self._model = judge.model
        self._codes: Ints = np.empty(0, np.int64)
        self._odds: Floats = np.empty(0)
        self._bonds: Array = np.empty(0, np.int8)

    def resolve(self, asked: Ints) -> Grouping:
        """`asked` holds whole entities, and rows that have none yet."""
        left, right, cut_short = self._store.search(asked, self._model.effort)
        self._score(pair_codes(left, right))
        near = self._plausible_partners(asked)
        if not len(near):
            return Grouping(asked, np.arange(len(asked)), _NO_LINKS, _NO_LINKS, cut_short)
        rows, fixed = self._draw_in_neighbours(asked, near)
        rules = Rules(self._store.sources[rows].astype(np.int64), self._store.values(rows, self._judge.exclusive))
        links = self._links(rows, fixed)
        hopeful = links._replace(bonds=np.where(links.bonds == Bond.HELD, Bond.SCORED, links.bonds).astype(np.int8))
        if self._score(pairs_within(rows, group(hopeful, rules, self._model.merge_at), WHOLE)):
            links = self._links(rows, fixed)
        groups = group(links, rules, self._model.merge_at)
        if (bridging := bridges(links, groups, self._model.merge_at)).any():
            links.bonds[(bridging[links.left] | bridging[links.right]) & (links.bonds == Bond.SCORED)] = Bond.HELD
            groups = group(links, rules, self._model.merge_at)
        inside = groups[links.left] == groups[links.right]
        return Grouping(rows, groups, links.where(inside), self._doubts(links.where(~inside), groups, rules), cut_short)

    def _score(self, codes: Ints) -> int:
        """Score the pairs that are not scored yet, and say how many those were."""
        codes = distinct(codes)
        codes = codes[~among(codes, self._codes)]
        if len(codes):
            scored = list(in_slices(lambda part: self._weigh(codes[part]), len(codes), SLICE))
            order = np.argsort(np.concatenate([self._codes, codes]), kind="stable")
            self._codes = np.concatenate([self._codes, codes])[order]
            self._odds = np.concatenate([self._odds, *(odds for odds, _ in scored)])[order]
            self._bonds = np.concatenate([self._bonds, *(bonds for _, bonds in scored)])[order]
        return len(codes)

    def _weigh(self, codes: Ints) -> tuple[Floats, Array]:
        return self._judge.weigh(self._store.compare(*pairs_of(codes)))

    def _plausible_partners(self, asked: Ints) -> Ints:
        """The rows of every pair that could be merged or asked about."""
        plausible = (scoring.sigmoid(self._odds) >= self._model.review_at) | (self._bonds == Bond.RULED)
        answered, same = self._decisions.about(asked)
        return distinct(np.concatenate(pairs_of(np.concatenate([self._codes[plausible], answered[same]]))))

    def _draw_in_neighbours(self, asked: Ints, near: Ints) -> tuple[Ints, Ints]:
        """All rows involved, and the codes of the pairs that hold the largest neighbouring entities together."""
        entities = self._entities
        neighbours = entities.around(near[~among(near, asked)])
        members, sizes = entities.members(neighbours), entities.sizes(neighbours)
        rows = distinct(np.concatenate([asked, members]))
        self._score(
            np.concatenate([pairs_within(members, entities.of_row[members], WHOLE), self._decisions.about(rows)[0]])
        )
        vast = members[np.repeat(sizes > WHOLE, sizes)]
        return rows, pair_codes(vast, entities.oldest(entities.of_row[vast]))

    def _links(self, rows: Ints, fixed: Ints) -> Links:
        """The scored pairs among `rows`, with people's answers laid over them."""
        left, right = pairs_of(self._codes)
        scores = scoring.sigmoid(scoring.compete(self._odds, left, right, self._store.sources))
        bonds = self._bonds.copy()
        answered, same = self._decisions.about(rows)
        places = np.searchsorted(self._codes, answered)
        yes = np.where(bonds[places] == Bond.HELD, Bond.EXCUSED, Bond.CONFIRMED)
        bonds[places] = np.where(same, yes, Bond.BARRED)
        scores[bonds == Bond.BARRED], scores[bonds > Bond.BARRED] = 0.0, 1.0
        links = Links(left, right, scores, bonds).where(among(left, rows) & among(right, rows))
        kept = Links(*pairs_of(fixed), np.zeros(len(fixed)), np.full(len(fixed), Bond.FIXED, np.int8))
        left, right, scores, bonds = (np.concatenate(pair) for pair in zip(links, kept, strict=True))
        return Links(np.searchsorted(rows, left), np.searchsorted(rows, right), scores, bonds)

    def _doubts(self, between: Links, groups: Ints, rules: Rules) -> Links:
        """One link to ask about for each two groups that may yet be one, best first.

        It is the link that was held back, or else the most typical one: an answer about the best link of two groups
        that differ on average would teach that good scores are not to be trusted.
        """
        codes = pair_codes(groups[between.left], groups[between.right])
        hopeful = among(codes, distinct(codes[between.scores >= self._model.review_at]))
        between = between.where(hopeful & ~among(codes, distinct(codes[between.bonds == Bond.BARRED])))
        couple = np.unique(pair_codes(groups[between.left], groups[between.right]), return_inverse=True)[1]
        mean = (np.bincount(couple, between.scores) / np.maximum(1, np.bincount(couple)))[couple]
        held = (between.bonds == Bond.HELD) & (between.scores >= self._model.merge_at)
        fitness = np.where(held, 1 + between.scores, -np.abs(between.scores - mean))
        eligible = np.flatnonzero((between.scores >= self._model.review_at) & (mean >= self._model.review_at))
        order = eligible[np.argsort(-fitness[eligible], kind="stable")]
        chosen = order[np.unique(couple[order], return_index=True)[1]]
        doubts = between.where(chosen[np.argsort(-between.scores[chosen], kind="stable")])
        return doubts.where(~_incompatible(groups[doubts.left], groups[doubts.right], groups, rules))


def _incompatible(ours: Ints, theirs: Ints, groups: Ints, rules: Rules) -> Bools:
    """Whether two groups together would break a rule. Sources are told apart modulo 63."""
    sources = np.zeros(len(groups), np.int64)
    if rules.sources.max(initial=-1) >= 0:
        np.bitwise_or.at(sources, groups, (rules.sources >= 0) << rules.sources % 63)
    values = np.zeros_like(rules.values)
    if values.size:
        np.maximum.at(values, groups, rules.values)
    differing = (values[ours] != values[theirs]) & (values[ours] != 0) & (values[theirs] != 0)
    broken: Bools = (sources[ours] & sources[theirs] != 0) | differing.any(axis=1)
    return broken
