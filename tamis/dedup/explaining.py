"""Say, field by field, why two records did or did not match."""

import math
from dataclasses import dataclass

import numpy as np

from tamis.dedup import scoring
from tamis.dedup.comparing import Evidence, Level
from tamis.dedup.model import DedupModel

_WORDS = {
    Level.MISSING: "missing",
    Level.EQUAL: "equal",
    Level.MISSPELLED: "nearly equal",
    Level.CONTAINED: "compatible",
    Level.MOVED: "in another field",
    Level.CLOSE: "close",
    Level.SIMILAR: "similar",
    Level.DISTANT: "slightly similar",
    Level.DIFFERENT: "different",
}


@dataclass(frozen=True, slots=True)
class FieldEvidence:
    field: str
    agreement: str
    similarity: float
    weight: float
    """Bits of evidence for a match; against it when negative."""


@dataclass(frozen=True, slots=True)
class Explanation:
    score: float
    why: str
    fields: list[FieldEvidence]
    held: bool
    """Whether a decisive difference keeps the pair from merging by itself."""


def explain(evidence: Evidence, model: DedupModel, live: int) -> list[Explanation]:
    names = [field.name for field in model.profile]
    w = model.weights
    bits = np.log(
        w.duplicates.levels[np.arange(len(names)), evidence.levels] / scoring.chances(evidence, w, live)
    ) / math.log(2)
    scores = scoring.sigmoid(scoring.log_odds(evidence, model.weights, live)).round(4)
    columns = (
        evidence.levels,
        evidence.similarities.astype(float).round(3),
        bits.round(2),
        scoring.objections(evidence, w),
    )
    explanations = []
    for score, levels, similarities, weights, objections in zip(
        scores.tolist(), *(c.tolist() for c in columns), strict=True
    ):
        fields = list(map(FieldEvidence, names, [_WORDS[level] for level in levels], similarities, weights))
        decisive = [name for name, objects in zip(names, objections, strict=True) if objects]
        explanations.append(Explanation(score, _sentence(fields, decisive), fields, bool(decisive)))
    return explanations


def _sentence(fields: list[FieldEvidence], decisive: list[str]) -> str:
    grouped: dict[str, list[str]] = {}
    for field in sorted(fields, key=lambda field: -field.weight):
        if field.agreement != _WORDS[Level.MISSING]:
            grouped.setdefault(field.agreement, []).append(field.field)
    parts = [f"{', '.join(names)} {agreement}" for agreement, names in grouped.items()]
    if decisive:
        parts.append(f"a decisive difference in {', '.join(decisive)}")
    return "; ".join(parts) or "no field has a value in both records"
