"""What dedup has learned: the fields, the weights and the two thresholds."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tamis.dedup.kinds import Kind
from tamis.dedup.profile import FieldProfile, Profile
from tamis.dedup.scoring import Story, Weights

Json = dict[str, Any]


@dataclass(frozen=True)
class FieldReport:
    """One compared field, for people to read."""

    name: str
    kind: str
    filled: float
    """The share of records that have a value."""
    agreement: float
    """The evidence, in bits, of equal values."""
    disagreement: float
    """The evidence, in bits, of different values."""
    weight: float
    decisive: bool
    placeholders: tuple[str, ...]


@dataclass(frozen=True)
class DedupModel:
    records: int
    """How many records it was learned from."""
    profile: Profile
    weights: Weights
    merge_at: float
    review_at: float
    warnings: tuple[str, ...] = ()
    """What a person should know before trusting the result, each with what to do."""

    @property
    def fields(self) -> list[FieldReport]:
        bits = np.log2(self.weights.duplicates.levels / self.weights.strangers) * self.weights.fields[:, None]
        return [
            FieldReport(
                name=field.name,
                kind=field.kind.name.lower(),
                filled=field.filled,
                agreement=float(bits[slot, 1]),
                disagreement=float(bits[slot, -1]),
                weight=field.weight,
                decisive=bool(self.weights.decisive[slot, 2, 0]),
                placeholders=field.placeholders,
            )
            for slot, field in enumerate(self.profile)
        ]

    def learned(self) -> Json:
        """The [dedup] table that fixes what was learned."""
        fields = {
            field.name: {"kind": field.kind, "weight": field.weight, "placeholders": list(field.placeholders)}
            for field in self.fields
        }
        return {"merge_at": round(self.merge_at, 4), "review_at": round(self.review_at, 4), "fields": fields}

    def to_json(self) -> Json:
        document: Json = _plain(asdict(self))
        return document

    @classmethod
    def from_json(cls, document: Json) -> "DedupModel":
        profile = tuple(
            FieldProfile(**field | {"kind": Kind[field["kind"].upper()], "placeholders": tuple(field["placeholders"])})
            for field in document["profile"]
        )
        weights, width = document["weights"], len(profile)

        def story(told: Json) -> Story:
            return Story(told["partners"], np.array(told["levels"]).reshape(width, 9), np.array(told["relevance"]))

        restored = Weights(
            duplicates=story(weights["duplicates"]),
            relatives=tuple(map(story, weights["relatives"])),
            strangers=np.array(weights["strangers"]).reshape(width, 9),
            fields=np.array(weights["fields"]),
            decisive=np.array(weights["decisive"], bool).reshape(width, 4, 2),
            identifiers=np.array(weights["identifiers"], bool),
            taught=np.array(weights["taught"]),
        )
        return cls(**document | {"profile": profile, "weights": restored, "warnings": tuple(document["warnings"])})


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, Kind):
        return value.name.lower()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
