"""Apply a model and the hard rules to compared pairs, and say why, field by field."""

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tamis.arrays import Array, Bools, Floats
from tamis.dedup import scoring
from tamis.dedup.evidence import Evidence, Level
from tamis.dedup.linking import Bond
from tamis.dedup.model import DedupModel
from tamis.dedup.settings import DedupSettings, FieldSettings

_UNSET = FieldSettings()
_AGREEMENTS = (
    "missing",
    "equal",
    "nearly equal",
    "compatible",
    "in another field",
    "close",
    "similar",
    "slightly similar",
    "different",
)


@dataclass(frozen=True, slots=True)
class FieldEvidence:
    field: str
    agreement: str
    similarity: float
    weight: float
    """Bits of evidence for a match, against the likeliest other story. Negative bits speak against it."""


@dataclass(frozen=True, slots=True)
class Explanation:
    score: float
    why: str
    fields: list[FieldEvidence]
    held_by: tuple[str, ...]
    """The fields whose difference keeps the pair from merging by itself."""


class Judge:
    def __init__(self, model: DedupModel, settings: DedupSettings, live: int) -> None:
        self.model = model
        self._live = live
        self._names = [field.name for field in model.profile]
        self._binding = np.array([name in settings.merge_if_same for name in self._names], bool)
        self._strict = np.array([bool(settings.fields.get(name, _UNSET).decisive) for name in self._names], bool)
        self.exclusive = np.array([name in settings.never_if_different for name in self._names], bool)

    def weigh(self, evidence: Evidence) -> tuple[Floats, Array]:
        """Each pair's log odds and its `Bond`."""
        return self._weigh(evidence, scoring.contest(evidence, self.model.weights, self._live))

    def explain(self, evidence: Evidence) -> list[Explanation]:
        told = scoring.contest(evidence, self.model.weights, self._live)
        odds, bonds = self._weigh(evidence, told)
        scores = np.select([bonds == Bond.RULED, bonds == Bond.BARRED], [1.0, 0.0], scoring.sigmoid(odds)).round(4)
        bits = told.by_field[told.odds.argmin(axis=0), np.arange(len(odds))] / math.log(2)
        remarks = self._remarks(evidence, bonds)
        columns = scores, evidence.levels, evidence.similarities.astype(np.float64).round(3), bits.round(2) + 0.0
        vetoes = self._causes(evidence)[Bond.HELD] & (bonds == Bond.HELD)[:, None]
        explanations = []
        for remark, vetoed, score, levels, *figures in zip(
            remarks, vetoes, *(column.tolist() for column in columns), strict=True
        ):
            fields = list(map(FieldEvidence, self._names, [_AGREEMENTS[level] for level in levels], *figures))
            explanations.append(
                Explanation(score, _sentence(fields, levels) + remark, fields, tuple(compress(self._names, vetoed)))
            )
        return explanations

    def _weigh(self, evidence: Evidence, told: scoring.Contest) -> tuple[Floats, Array]:
        bonds = np.zeros(len(evidence.relevance), np.int8)
        for bond, causes in self._causes(evidence).items():
            bonds[causes.any(axis=1)] = bond
        return scoring.log_odds(evidence, self.model.weights, told), bonds

    def _causes(self, evidence: Evidence) -> dict[Bond, Bools]:
        """For each bond, weakest first, the fields of each pair that call for it."""
        causes = {Bond.HELD: scoring.objections(evidence, self.model.weights)}
        if self._strict.any():
            causes[Bond.HELD] |= (evidence.levels > Level.MOVED) & self._strict
        if self._binding.any():
            causes[Bond.RULED] = (evidence.levels == Level.EQUAL) & self._binding
        if self.exclusive.any():
            causes[Bond.BARRED] = (evidence.levels > Level.EQUAL) & self.exclusive
        return causes

    def _remarks(self, evidence: Evidence, bonds: Array) -> list[str]:
        wording = {
            Bond.HELD: "; held back by the difference in ",
            Bond.RULED: "; merged by the rule on ",
            Bond.BARRED: "; kept apart by the rule on ",
        }
        remarks = [""] * len(bonds)
        for bond, causes in self._causes(evidence).items():
            for pair in np.flatnonzero(bonds == bond):
                remarks[pair] = wording[bond] + ", ".join(self._names[slot] for slot in np.flatnonzero(causes[pair]))
        return remarks


def _sentence(fields: list[FieldEvidence], levels: list[int]) -> str:
    by_level: dict[int, list[str]] = {}
    for field, level in zip(fields, levels, strict=True):
        if level:
            by_level.setdefault(level, []).append(field.field)
    parts = [f"{', '.join(names)} {_AGREEMENTS[level]}" for level, names in sorted(by_level.items())]
    return "; ".join(parts) or "no field has a value in both records"
