"""Running totals over the records of a run, in bounded memory."""

from collections import Counter, defaultdict

import numpy as np
import polars as pl

from tamis.arrays import Floats, Ints
from tamis.epochs import Applied
from tamis.files.inputs.footers import Ending
from tamis.points import NOISE, UNPLACED, coordinates
from tamis.series import each_field, only

COMMONEST_CHANGES = 1_000
SAMPLED_POINTS = 3_000

_CHANGE = ["field", "original", "corrected", "why"]


class Totals:
    def __init__(self, axes: tuple[str, ...]) -> None:
        self.rows = self.rejected = self.superseded = self.deleted = self.duplicates = self.noise = self.unplaced = 0
        self.changed: Counter[str] = Counter()
        self.filled: Counter[str] = Counter()
        self.endings: defaultdict[str, Ending] = defaultdict(Ending)
        self.changes = pl.Schema(dict.fromkeys(_CHANGE, pl.String) | {"count": pl.Int64}).to_frame()
        self._axes = axes
        self._random = np.random.default_rng(0)
        self._lots: Floats = np.zeros(0)
        self._points: Floats = np.zeros((0, len(axes)))
        self._clusters: Ints = np.zeros(0, np.int64)

    @property
    def sample(self) -> tuple[Floats, Ints] | None:
        return (self._points, self._clusters) if self._axes else None

    def add(self, fields: pl.DataFrame, applied: Applied, verdicts: pl.Series) -> None:
        superseded = int((verdicts == "superseded").sum())
        self.rows += fields.height
        self.superseded += superseded
        self.duplicates += int((verdicts == "duplicate").sum())
        self.filled.update({name: int((values != "").sum()) for name, values in each_field(fields)})
        if applied.changes.height:
            self._count(applied.changes)
        if self._axes:
            self.noise += int(np.count_nonzero(applied.clusters == NOISE))
            self.unplaced += (
                int(np.count_nonzero(applied.clusters == UNPLACED)) - superseded - int((verdicts == "deleted").sum())
            )
            self._draw(fields, applied.clusters)

    def _count(self, changes: pl.DataFrame) -> None:
        self.changed.update(dict(changes["field"].value_counts().sort("field").iter_rows()))
        counted = pl.concat([self.changes, changes.select(*_CHANGE, count=pl.lit(1, pl.Int64))])
        totals = counted.group_by(_CHANGE[:3], maintain_order=True).agg(pl.col("why").first(), pl.col("count").sum())
        commonest = totals.sort("count", descending=True, maintain_order=True).head(COMMONEST_CHANGES)
        self.changes = pl.DataFrame(commonest.to_dict(as_series=False), self.changes.schema)  # Lets go of the batch.

    def _draw(self, fields: pl.DataFrame, clusters: Ints) -> None:
        """Every point draws a lot, and those with the lowest lots are the sample."""
        lots = self._random.random(len(clusters))
        bar = self._lots.max() if len(self._lots) == SAMPLED_POINTS else 1.0
        rows = np.flatnonzero((lots < bar) & (clusters != UNPLACED))
        lots = np.concatenate([self._lots, lots[rows]])
        kept = np.argsort(lots)[:SAMPLED_POINTS]
        self._lots = lots[kept]
        self._points = np.concatenate([self._points, coordinates(only(fields, self._axes)[rows], self._axes)])[kept]
        self._clusters = np.concatenate([self._clusters, clusters[rows]])[kept]
