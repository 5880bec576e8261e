"""What a mapper keeps of the points it has seen: a priority sample of bounded size.

CURE starts from a random sample. Here each point draws its lot from a hash of its coordinates, its priority is
its weight divided by that lot, and a summary holds the points of highest priority. So summaries of distinct points
merge to the same sample however the input was ordered or divided, a retraction finds exactly the point it
undoes, and a place that occurs often is all but sure to be held. Adding costs O(log n) a point.

The sampling scheme is known as priority sampling: a point that outlasts a threshold stands for that much weight.
"""

import base64
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tamis.arrays import Array, Floats, Ints
from tamis.errors import TamisError
from tamis.points.coordinates import usable
from tamis.points.settings import PointSettings

Keys = NDArray[np.uint64]

# Large batches are taken in slices that fit the processor's cache.
SLICE = 1 << 16


@dataclass(frozen=True)
class _Entries:
    """One entry a distinct point. A retraction that has not met its point has a negative count and no coordinates."""

    keys: Keys
    points: Floats
    counts: Ints
    weights: Floats
    """The size of the count, less what the half-life has taken."""
    floors: Floats
    """The highest threshold that the entry has outlasted."""

    def columns(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def take(self, rows: Array) -> "_Entries":
        return _Entries(*(column[rows] for column in self.columns().values()))


class PointSummary:
    """A bounded, mergeable summary of points. Rows that hold NaN or infinity are passed over."""

    def __init__(self, settings: PointSettings) -> None:
        self._settings = settings
        self._entries = _entries(np.empty((0, len(settings.fields))), np.empty(0), sign=1)
        self._arrived = 0
        self.count = 0
        """Points added less points retracted."""

    def __len__(self) -> int:
        """The entries held, never more than `summary_size`."""
        return len(self._entries.keys)

    def add(self, points: Floats) -> None:
        for start in range(0, len(points), SLICE):
            part = _usable_rows(points[start : start + SLICE])
            ages = np.arange(len(part))[::-1]
            self._absorb(_entries(part, self._left_after(ages), sign=1), len(part), len(part))

    def retract(self, points: Floats) -> None:
        """Take back points that were added, to this summary or to one that it will be merged with."""
        part = _usable_rows(points)
        self._absorb(_entries(part, np.ones(len(part)), sign=-1), 0, -len(part))

    def merge(self, other: "PointSummary") -> None:
        """Take in another summary, whose points count as having arrived after those here."""
        self._absorb(other._entries, other._arrived, other.count)

    def sample(self) -> tuple[Floats, Floats]:
        """The distinct points held, in an order that depends on them alone, and how many points each stands for."""
        held = self._entries.take(self._entries.counts > 0)
        return held.points, np.maximum(held.weights, held.floors)

    def to_json(self) -> dict[str, Any]:
        packed = {
            name: base64.b64encode(column.astype(column.dtype.newbyteorder("<")).tobytes()).decode()
            for name, column in self._entries.columns().items()
        }
        return {
            "settings": self._settings.model_dump(mode="json"),
            "arrived": self._arrived,
            "count": self.count,
        } | packed

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        summary = cls(PointSettings.model_validate(document["settings"]))
        summary._arrived, summary.count = document["arrived"], document["count"]
        columns = {
            name: np.frombuffer(base64.b64decode(document[name]), like.dtype.newbyteorder("<")).astype(like.dtype)
            for name, like in summary._entries.columns().items()
        }
        columns["points"] = columns["points"].reshape(len(columns["keys"]), len(summary._settings.fields))
        summary._entries = _Entries(**columns)
        return summary

    def _left_after(self, arrivals: Ints | int) -> Floats:
        """The share of a point's weight that is left once so many more have arrived."""
        if self._settings.half_life is None:
            return np.ones(np.shape(arrivals))
        return np.exp2(-np.asarray(arrivals) / self._settings.half_life)

    def _absorb(self, newer: _Entries, arrived: int, count: int) -> None:
        older, left = self._entries, self._left_after(arrived)
        if newer.points.shape[1] != older.points.shape[1]:
            raise TamisError(
                f"Points with {newer.points.shape[1]} coordinates cannot join points with {older.points.shape[1]}. "
                "Give every run and service that shares this state the same points.fields."
            )
        faded = replace(older, weights=older.weights * left, floors=older.floors * left)
        self._entries = _trimmed(_joined(faded, newer), self._settings.summary_size)
        self._arrived += arrived
        self.count += count


def _usable_rows(points: Floats) -> Floats:
    kept = usable(points)
    # Adding zero turns -0.0 into 0.0, so that equal points have equal bits.
    return np.asarray(points if kept.all() else points[kept], np.float64) + 0.0


def _entries(points: Floats, weights: Floats, sign: int) -> _Entries:
    count = len(points)
    kept = points if sign > 0 else np.zeros_like(points)
    return _Entries(_hashes(points), kept, np.full(count, sign, np.int64), weights, np.zeros(count))


def _hashes(points: Floats) -> Keys:
    """Fold each coordinate's bits in with SplitMix64's mixing steps. Stored summaries depend on these values."""
    keys = np.zeros(len(points), np.uint64)
    for column in points.T:
        keys += column.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        keys = (keys ^ (keys >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        keys = (keys ^ (keys >> 27)) * np.uint64(0x94D049BB133111EB)
        keys ^= keys >> 31
    return keys


def _joined(older: _Entries, newer: _Entries) -> _Entries:
    """Sum the entries of each point. A retraction takes an even share of the weight; what comes to nothing leaves."""
    both = _Entries(*map(np.concatenate, zip(older.columns().values(), newer.columns().values(), strict=True)))
    keys, point = np.unique(both.keys, return_inverse=True)
    counts = np.bincount(point, both.counts).astype(np.int64)
    prevailing = np.flatnonzero(both.counts * counts[point] > 0)
    point = point[prevailing]
    live = np.flatnonzero(counts)
    weights = np.bincount(point, both.weights[prevailing])[live]
    share = counts[live] / np.bincount(point, both.counts[prevailing])[live]
    floors, source = np.zeros(len(keys)), np.zeros(len(keys), np.int64)
    np.maximum.at(floors, point, both.floors[prevailing])
    source[point] = prevailing
    return _Entries(keys[live], both.points.take(source[live], axis=0), counts[live], weights * share, floors[live])


def _trimmed(entries: _Entries, size: int) -> _Entries:
    """Keep the `size` highest priorities. The threshold is never below 1, so a faded point leaves as its weight goes."""
    lots = ((entries.keys >> 12) + 0.5) / 2.0**52
    priorities = entries.weights / lots
    threshold = 1.0
    if len(priorities) > size:
        threshold = max(threshold, float(np.partition(priorities, -size - 1)[-size - 1]))
    kept = entries.take(np.flatnonzero(priorities > threshold))
    return replace(kept, floors=np.maximum(kept.floors, threshold))
