"""The map step: what a mapper remembers of the values that it has seen.

A summary counts each field's spellings and keeps a sample of whole records, which tell what goes with what. Both are
bounded. Summaries add up in any order, so several mappers learn what one would.

>>> summary = ValueSummary(ValueSettings())
>>> summary.add(pl.DataFrame({"city": ["Lyon", "Lyon", "Lyno"]}))
>>> summary.retract(pl.DataFrame({"city": ["Lyno"]}))
>>> summary.spellings["city"].live()
{'Lyon': 2}
"""

from collections import Counter, defaultdict
from typing import Any, Self

import orjson
import polars as pl

from tamis.series import each_field
from tamis.values.counting.counter import SLACK, BoundedCounter
from tamis.values.counting.screening import LONGEST, is_wordy, wordy_cells
from tamis.values.settings import ValueSettings

SAMPLE_CELLS = 150_000
"""The size of the sample of records, which is every record of a small table."""

FULL_FIELDS = 10
"""More fields of words than this share the room that so many would have."""

_LONG_COLUMN = 5_000
"""From here on it pays to count in polars before making Python strings."""


class ValueSummary:
    def __init__(self, settings: ValueSettings) -> None:
        self._capacity = settings.spellings
        self.spellings: defaultdict[str, BoundedCounter] = defaultdict(BoundedCounter)
        """For each field, its values that are made of words."""
        self.filled: Counter[str] = Counter()
        """For each field, how many cells hold anything."""
        self.sample = BoundedCounter()
        """Records as JSON text."""

    def add(self, fields: pl.DataFrame) -> None:
        """Count a batch of records."""
        self._count(fields, 1)
        records = max(self.filled.values(), default=0)
        stride = max(1, records // self._sample_capacity())
        self.sample.update(_as_texts(fields.gather_every(stride) if stride > 1 else fields))
        self.sample.lost += fields.height - len(range(0, fields.height, stride))
        self._bound()

    def retract(self, fields: pl.DataFrame) -> None:
        """Take back records that were updated or deleted. They may have been added to another summary."""
        self._count(fields, -1)
        self.sample.update(_as_texts(fields), -1)
        self._bound()

    def merge(self, other: "ValueSummary") -> None:
        for field, tally in other.spellings.items():
            self.spellings[field].merge(tally)
        self.filled.update(other.filled)
        self.sample.merge(other.sample)
        self._bound()

    def records(self) -> list[tuple[dict[str, str], int]]:
        """The sampled records, each with how often it occurs."""
        return [(orjson.loads(text), count) for text, count in self.sample.live().items()]

    def to_json(self) -> dict[str, Any]:
        return {
            "capacity": self._capacity,
            "filled": dict(self.filled),
            "spellings": {field: _tally_json(tally) for field, tally in self.spellings.items()},
            "sample": _tally_json(self.sample),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        summary = cls(ValueSettings(spellings=data["capacity"]))
        summary.filled.update(data["filled"])
        for field, tally in data["spellings"].items():
            summary.spellings[field] = BoundedCounter(dict(tally["counts"]), tally["lost"])
        summary.sample = BoundedCounter(dict(data["sample"]["counts"]), data["sample"]["lost"])
        return summary

    def _count(self, fields: pl.DataFrame, sign: int) -> None:
        for name, column in each_field(fields):
            tally = self.spellings[name]
            if sign > 0 and len(column) > _LONG_COLUMN:
                self.filled[name] += int((column.str.len_bytes() > 0).sum())
                counts, lost = _commonest(column, int(SLACK * self._capacity), self._capacity)
                tally.lost += lost
            else:
                counts = Counter(filter(None, column.to_list()))
                self.filled[name] += sign * sum(counts.values())
            tally.update({value: count for value, count in counts.items() if is_wordy(value)}, sign)

    def _sample_capacity(self) -> int:
        return min(self._capacity, 1 + SAMPLE_CELLS // max(1, len(self.filled)))

    def _bound(self) -> None:
        for field in [field for field, cells in self.filled.items() if not cells]:
            del self.filled[field]
        for field, tally in list(self.spellings.items()):
            if not tally.counts and field not in self.filled:
                del self.spellings[field]
        capacity = self._capacity
        if sum(len(tally.counts) for tally in self.spellings.values()) > SLACK * FULL_FIELDS * capacity:
            capacity = 1 + capacity * FULL_FIELDS // len(self.spellings)
        for tally in self.spellings.values():
            tally.bound(capacity)
        self.sample.bound(self._sample_capacity())


def _commonest(column: pl.Series, limit: int, kept: int) -> tuple[dict[str, int], int]:
    """The counts of a column's values, or of the `kept` commonest if they exceed `limit`, and the cells left out."""
    counts = wordy_cells(column).rename("value").to_frame().group_by("value", maintain_order=True).len()
    cells = int(counts["len"].sum())
    if counts.height > limit:
        counts = counts.sort("len", descending=True, maintain_order=True).head(kept)
    return dict(zip(counts["value"].to_list(), counts["len"].to_list(), strict=True)), cells - int(counts["len"].sum())


def _as_texts(fields: pl.DataFrame) -> Counter[str]:
    """Each record of two values or more as one text, the same whatever the order of fields and the empty ones."""
    if fields.width < 2:
        return Counter()
    names = sorted(fields.columns)
    rows = zip(*(fields.get_column(name).to_list() for name in names), strict=True)
    records = (
        {name: value for name, value in zip(names, row, strict=True) if value and len(value) <= LONGEST} for row in rows
    )
    return Counter(orjson.dumps(record).decode() for record in records if len(record) > 1)


def _tally_json(tally: BoundedCounter) -> dict[str, Any]:
    return {"counts": dict(tally.counts), "lost": tally.lost}
