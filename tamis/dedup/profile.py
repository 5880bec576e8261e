"""What a sample says about each field: its kind, its placeholders, and how well it tells records apart."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from tamis.arrays import Ints
from tamis.dedup import reading
from tamis.dedup.corpus import MOST_FIELDS, Corpus
from tamis.dedup.kinds import Kind, is_digest, is_month_first, recognise
from tamis.dedup.settings import DedupSettings, FieldSettings
from tamis.text import lexicon
from tamis.text.normalise import fold, words

SAMPLE = 2000
MOST_COMPARED = 32
"""Of a wider record, only the fields that say most are compared."""
_NULL_MARKERS = {"".join(words(marker)) for marker in lexicon.NULL_MARKERS} - {"n"} | {""}
_IDENTIFYING = {Kind.EMAIL, Kind.PHONE, Kind.DATE, Kind.CODE}


@dataclass(frozen=True)
class FieldProfile:
    name: str
    kind: Kind
    filled: float
    """The share of records that have a value."""
    bits: float
    """How surprising it is that two strangers share a value."""
    weight: float
    month_first: bool
    placeholders: tuple[str, ...]
    bookkeeping: bool = False
    """It differs between duplicates as a rule, like a time of entry or a row number, and so is not compared."""


Profile = tuple[FieldProfile, ...]


def spread(rows: Ints, count: int) -> Ints:
    """At most `count` of the rows, the same ones every time."""
    return rows if len(rows) <= count else np.sort(np.random.default_rng(0).choice(rows, count, replace=False))


def describe(corpus: Corpus, rows: Ints, settings: DedupSettings) -> Profile:
    """The fields worth comparing, in the order of their names."""
    records = [corpus.cells(row) for row in spread(rows, SAMPLE)]
    ruled = {*settings.merge_if_same, *settings.never_if_different}
    unlike = list({tuple(record.values()): record for record in records}.values())  # Copies say nothing new.
    records = unlike if len(corpus.fields) > 1 else records
    described = [
        _describe_field(name, [record.get(name, "") for record in records], settings) for name in corpus.fields
    ]
    useful = [field for field in described if field.name in ruled or (field.filled and field.weight)]
    useful.sort(key=lambda field: (field.name not in ruled, -field.filled * field.bits, field.name))
    return tuple(sorted(useful[:MOST_COMPARED], key=lambda field: field.name))


def guide_for(profile: Profile, corpus: Corpus, settings: DedupSettings) -> reading.Guide:
    places = {field.name: slot for slot, field in enumerate(profile) if not field.bookkeeping}
    slots = np.full(MOST_FIELDS, -1)
    slots[: len(corpus.fields)] = [places.get(name, -1) for name in corpus.fields]
    fields = [(field.kind, field.month_first, field.name in settings.merge_if_same) for field in profile]
    abbreviations = {fold(short): fold(full) for short, full in settings.abbreviations.items()}
    placeholders = [
        (places[field.name], value) for field in profile if field.name in places for value in field.placeholders
    ]
    return reading.Guide(slots, np.array(fields, reading.FIELD), reading.vocabulary(abbreviations, placeholders))


def grouping_passes(profile: Profile, records: int) -> tuple[tuple[int, int], ...]:
    """Pairs of fields to group by: the heaviest of those whose own groups are large, each split by the next."""
    coarse = [
        slot
        for slot, field in enumerate(profile)
        if not field.bookkeeping and field.filled > 0.5 and records / 2**field.bits > 16
    ]
    heaviest = sorted(coarse, key=lambda slot: (-round(profile[slot].bits), slot))[:4]
    return tuple(pairwise(heaviest + heaviest[: len(heaviest) > 2]))


def _describe_field(name: str, sample: Sequence[str], settings: DedupSettings) -> FieldProfile:
    given = settings.fields.get(name, FieldSettings())
    ruled = name in settings.merge_if_same or name in settings.never_if_different
    listed = tuple(" ".join(words(value)) for value in given.placeholders or ())
    blanks = _NULL_MARKERS | {value.replace(" ", "") for value in listed}
    values = [value for value in sample if value.replace(" ", "") not in blanks]
    kind = recognise(values) if values else Kind.TEXT
    if given.kind:
        kind = Kind[given.kind.upper()]
    elif ruled and kind not in _IDENTIFYING:
        kind = Kind.CODE  # A rule goes by every character, not by words in any order.
    counts = Counter(values)
    as_given = given.placeholders is not None or (ruled and name not in settings.merge_if_same)
    placeholders = listed if as_given else _too_common(counts, kind)
    for value in placeholders:
        del counts[value]
    total = counts.total()
    alike = sum(count * (count - 1) for count in counts.values())
    return FieldProfile(
        name=name,
        kind=kind,
        filled=total / max(1, len(sample)),
        bits=-math.log2((alike + 1) / (total * (total - 1) + 1000)),
        weight=1.0 if given.weight is None else given.weight,
        month_first=kind == Kind.DATE and is_month_first(values),
        placeholders=placeholders,
        bookkeeping=not ruled and given == FieldSettings() and not alike and total > 1 and all(map(is_digest, counts)),
    )


def _too_common(counts: Counter[str], kind: Kind) -> tuple[str, ...]:
    """Values that far more records hold than any real value of an identifying field could explain."""
    if kind not in _IDENTIFYING or len(counts) < 20 or (typical := median(counts.values())) > 2:
        return ()
    runner_up = counts.most_common(10)[-1][1]
    bound = max(10 * typical, 5 * runner_up, 0.005 * counts.total())
    return tuple(sorted(value for value, count in counts.items() if count >= bound))
