"""What dedup has learned: the fields, the weights and the two thresholds."""

from dataclasses import asdict, dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from tamis.arrays import Bools, Ints, Steps
from tamis.dedup.blocking import BlockingIndex
from tamis.dedup.candidates import Effort
from tamis.dedup.differences import mark_bookkeeping
from tamis.dedup.effort import least_effort
from tamis.dedup.evidence import Clash, Level
from tamis.dedup.kinds import Kind
from tamis.dedup.learning import learn_weights
from tamis.dedup.profile import FieldProfile, Profile, describe
from tamis.dedup.sample import draw
from tamis.dedup.scoring import Story, Weights
from tamis.dedup.settings import DedupSettings, FieldSettings
from tamis.dedup.thresholds import chances, teach

Json = dict[str, Any]

_SET_ASIDE = (
    "The field {!r} nearly always differs between records that agree in all else, so it was not compared. "
    "If it tells things apart, give it `decisive = true` in [dedup.fields]."
)
_SERIES = (
    "Most records that look alike differ in the field {!r}, as sizes or flats do, so they were kept apart without a "
    "review. If they are duplicates, give it `decisive = false` in [dedup.fields]."
)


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
    effort: Effort
    warnings: tuple[str, ...]
    """What a person should know before trusting the result, each with what to do."""

    @classmethod
    def learn(cls, store: BlockingIndex, answered: Ints, answers: Bools, previous: "DedupModel | None") -> Steps[Self]:
        """Learn from the stored records and the answered pairs, then lay the settings over that."""
        settings = store.settings
        profile = describe(store.corpus, store.texts(np.flatnonzero(store.alive)), settings)
        if previous and store.live < 2 * previous.records:  # Looking at them again would mean a new index.
            set_aside = {field.name for field in previous.profile if field.bookkeeping} - settings.fields.keys()
            profile = tuple(
                replace(field, bookkeeping=field.bookkeeping or field.name in set_aside) for field in profile
            )
        yield
        store.refresh(profile)
        sample = yield from draw(store, answered, answers)
        if (reviewed := mark_bookkeeping(profile, sample, settings)) != profile:
            store.prepare(profile := reviewed)
            sample = yield from draw(store, answered, answers)
        weights, merge_at, review_at = teach(sample, (yield from learn_weights(sample, profile)))
        yield
        likely = chances(sample, weights)
        yield
        merge_at = settings.merge_at or max(merge_at, settings.review_at or 0)
        weights = replace(weights, decisive=_as_configured(weights.decisive, profile, settings))
        warnings = [_SET_ASIDE.format(field.name) for field in profile if field.bookkeeping]
        parting = weights.series & weights.decisive[:, Clash.SERIAL, 0]
        warnings += [_SERIES.format(field.name) for field in compress(profile, parting)]
        return cls(
            records=store.live,
            profile=profile,
            weights=weights,
            merge_at=merge_at,
            review_at=min(merge_at, settings.review_at or review_at),
            effort=least_effort(store, sample, likely >= merge_at),
            warnings=tuple(warnings),
        )

    @property
    def fields(self) -> list[FieldReport]:
        bits = np.log2(self.weights.duplicates.levels / self.weights.strangers) * self.weights.fields[:, None]
        return [
            FieldReport(
                name=field.name,
                kind=field.kind.name.lower(),
                filled=field.filled,
                agreement=float(bits[slot, Level.EQUAL]),
                disagreement=float(bits[slot, Level.DIFFERENT]),
                weight=0.0 if field.bookkeeping else field.weight,
                decisive=field.kind not in (Kind.EMAIL, Kind.PHONE)
                and bool(self.weights.decisive[slot, Clash.OUTRIGHT, 0]),
                placeholders=field.placeholders,
            )
            for slot, field in enumerate(self.profile)
        ]

    def learned(self) -> Json:
        """The [dedup] table that fixes the fields and the thresholds as they were learned."""
        fields = {
            field.name: {"kind": field.kind, "weight": field.weight, "placeholders": list(field.placeholders)}
            for field in self.fields
        }
        thresholds = {"merge_at": self.merge_at, "review_at": self.review_at}
        return {name: float(f"{value:.6g}") for name, value in thresholds.items()} | {"fields": fields}

    def to_json(self) -> Json:
        document: Json = _plain(asdict(self))
        return document

    @classmethod
    def from_json(cls, document: Json) -> Self:
        profile = tuple(
            FieldProfile(**field | {"kind": Kind[field["kind"].upper()], "placeholders": tuple(field["placeholders"])})
            for field in document["profile"]
        )
        stored = document["weights"]

        def by_level(table: list[list[float]]) -> Any:
            return np.array(table).reshape(len(profile), len(Level))

        def story(told: Json) -> Story:
            return Story(**told | {"levels": by_level(told["levels"])})

        weights = Weights(
            duplicates=story(stored["duplicates"]),
            relatives=tuple(map(story, stored["relatives"])),
            strangers=by_level(stored["strangers"]),
            lean=stored["lean"],
            fields=np.array(stored["fields"]),
            information=np.array(stored["information"]),
            names=np.array(stored["names"], bool),
            identifiers=np.array(stored["identifiers"], bool),
            decisive=np.array(stored["decisive"], bool).reshape(len(profile), len(Clash), 2),
            series=np.array(stored["series"], bool),
            taught=np.array(stored["taught"]),
        )
        effort, warnings = Effort(*document["effort"]), tuple(document["warnings"])
        return cls(document["records"], profile, weights, document["merge_at"], document["review_at"], effort, warnings)


def _as_configured(decisive: Bools, profile: Profile, settings: DedupSettings) -> Bools:
    decisive = decisive.copy()
    for slot, field in enumerate(profile):
        if (given := settings.fields.get(field.name, FieldSettings()).decisive) is not None:
            decisive[slot, Clash.SLIGHT :] = given
    return decisive


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, Kind):
        return value.name.lower()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
