"""Where each record stands: its best link inside its entity, and its one open question."""

import numpy as np
import polars as pl

from tamis.arrays import Array, Bools, Growing, Ints
from tamis.dedup.entities import Entities, among, distinct
from tamis.dedup.linking import Bond, pair_codes, pairs_of
from tamis.dedup.resolving import Grouping

_STANDING = np.dtype([("match", "i4"), ("candidate", "i4"), ("score", "f4"), ("candidate_score", "f4")])
_ALONE = np.array([(-1, -1, 0, 0)], _STANDING)
_VERDICTS = pl.Series("verdict", ["unique", "review", "duplicate"])

_GOLDEN_RATIO = 0.6180339887498949


class Assignments:
    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        self._rows = Growing(_STANDING)

    def append(self, count: int) -> None:
        self._rows.extend(np.repeat(_ALONE, count))

    def clear(self, rows: Ints) -> None:
        self._rows.values[rows] = _ALONE

    def asking_about(self, rows: Ints) -> Ints:
        """The rows whose open question names one of these."""
        named = np.zeros(len(self._rows) + 1, bool)
        named[rows] = True
        return np.flatnonzero(named[self._rows.values["candidate"]])

    def table(self, rows: Ints) -> pl.DataFrame:
        found, entities = self._rows.values[rows], self._entities.of_row[rows]
        duplicate, asking = found["match"] >= 0, found["candidate"] >= 0
        candidate_score = found["candidate_score"].astype(np.float64).round(4)
        return pl.DataFrame(
            {
                "entity": entities,
                "verdict": _VERDICTS.gather(np.where(duplicate, 2, asking)),
                "score": np.where(duplicate, found["score"].astype(np.float64).round(4), candidate_score),
                "match": found["match"].astype(np.int64),
                "candidate": found["candidate"].astype(np.int64),
                "candidate_score": candidate_score,
                "priority": np.where(asking, _priority(candidate_score), 0.0),
            }
        )

    def load(self, results: Array) -> None:
        for name in ("match", "candidate", "score", "candidate_score"):
            self._rows.values[name] = results[name]

    def adopt(self, outcome: Grouping, asked: Bools) -> Ints:
        """Take over a resolution whose groups are entities already. Returns the rows that now stand differently."""
        before = self._rows.values[outcome.rows]
        after = np.repeat(_ALONE, len(before))
        self._find_matches(outcome, before, after)
        self._place_questions(outcome, before, after, asked)
        self._rows.values[outcome.rows] = after
        return outcome.rows[np.flatnonzero(before != after)]

    def withdraw(self, parted: Ints) -> Ints:
        """Drop the questions between entities that these pairs, answered with no, keep apart. Returns their rows."""
        if not len(parted):
            return parted
        entities, (left, right) = self._entities, pairs_of(parted)
        rows = entities.members(entities.around(np.concatenate([left, right])))
        rows = rows[self._rows.values["candidate"][rows] >= 0]
        couples = pair_codes(entities.of_row[rows], entities.of_row[self._rows.values["candidate"][rows]])
        rows = rows[among(couples, distinct(pair_codes(entities.of_row[left], entities.of_row[right])))]
        self._rows.values["candidate"][rows], self._rows.values["candidate_score"][rows] = -1, 0
        return rows

    def _find_matches(self, outcome: Grouping, before: Array, after: Array) -> None:
        """Every member but the oldest is a duplicate, of the member it is most like."""
        rows, links, entities = outcome.rows, outcome.inside, self._entities
        node, other = np.concatenate([links.left, links.right]), np.concatenate([links.right, links.left])
        scores = np.tile(links.scores, 2)
        order = np.argsort(scores.round(4) + 1e-5 * (other < node), kind="stable")
        after["match"][node[order]], after["score"][node[order]] = rows[other[order]], scores[order].round(4)
        unexamined = np.zeros(len(rows), bool)
        unexamined[links.right[links.bonds == Bond.FIXED]] = True
        unexamined &= before["match"] >= 0
        for name in ("match", "score"):
            after[name][unexamined] = before[name][unexamined]
        oldest = rows == entities.oldest(entities.of_row[rows])
        after["match"][oldest], after["score"][oldest] = -1, 0

    def _place_questions(self, outcome: Grouping, before: Array, after: Array, asked: Bools) -> None:
        """A question belongs to the later of its two records, which keeps its best."""
        rows, doubts, entities = outcome.rows, outcome.doubts, self._entities
        # Only the asked rows' pairs were searched for, so a question between two others stands unless it is outdone.
        kept = ~asked & (before["candidate"] >= 0)
        if kept.any():
            others = before["candidate"][kept].astype(np.int64)
            ours, theirs = entities.of_row[rows[kept]], entities.of_row[others]
            renewed = distinct(pair_codes(entities.of_row[rows[doubts.left]], entities.of_row[rows[doubts.right]]))
            kept[kept] = (ours != theirs) & ~among(others, rows[asked]) & ~among(pair_codes(ours, theirs), renewed)
        for name in ("candidate", "candidate_score"):
            after[name][kept] = before[name][kept]
        later = doubts.left > doubts.right
        node, other = np.where(later, doubts.left, doubts.right), np.where(later, doubts.right, doubts.left)
        order = np.flatnonzero(doubts.scores > after["candidate_score"][node])[::-1]
        after["candidate"][node[order]], after["candidate_score"][node[order]] = (
            rows[other[order]],
            doubts.scores[order].round(4),
        )


def _priority(candidate_score: Array) -> Array:
    """Questions near even odds teach most, but the first few must span the range, so the order is shaken evenly."""
    shake = (candidate_score * 1e4 * _GOLDEN_RATIO) % 1
    nearness = np.where(candidate_score < 0.5, 1 - 0.1 * (1 - 2 * candidate_score), 1 - 0.3 * (2 * candidate_score - 1))
    priority: Array = (nearness * (0.5 + shake / 2)).round(4)
    return priority
