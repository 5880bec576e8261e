"""The shape of each output table. Where the tables go, to files or to frames, is the sink's business."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from tamis.arrays import Ints
from tamis.config import Config
from tamis.epochs import Applied
from tamis.files.inputs.intake import Input
from tamis.files.outputs.totals import Totals
from tamis.files.threads import mapped
from tamis.formats import Chunk
from tamis.ledger import Ledger
from tamis.points import UNPLACED
from tamis.values import corrected

Table = Literal["records", "entities", "changes", "review", "rejected"]
Sink = Callable[[Table, pl.DataFrame, pl.Series | None], None]
"""Takes the next rows of a table, and the documents that they are to be laid over."""

SCORE_DIGITS = 4
_SLICE_CELLS = 500_000
RESULTS = pl.Schema({"_entity": pl.String, "_verdict": pl.String, "_score": pl.Float64})
_CHANGES = pl.Schema(dict.fromkeys(("record", "field", "original", "corrected", "why"), pl.String))
_REJECTED = pl.Schema({"line": pl.Int64, "cause": pl.String, "raw": pl.String, "input": pl.String})


class Tables:
    """Every table gets at least one frame, so that an empty one still has its columns."""

    def __init__(self, sink: Sink | None, columns: Sequence[str], config: Config) -> None:
        self.totals = Totals(config.points.fields if config.runs("points") else ())
        self._sink = sink
        self._columns = pl.Schema(dict.fromkeys(columns, pl.String))
        self._send("records", pl.Schema(self._columns | RESULTS | {"_cluster": pl.Int64}).to_frame())
        self._send("changes", _CHANGES.to_frame())
        self._send("rejected", _REJECTED.to_frame())

    def records(
        self,
        fields: pl.DataFrame,
        documents: pl.Series | None,
        applied: Applied,
        results: pl.DataFrame,
        keys: Callable[[], pl.Series],
    ) -> None:
        """`results` has the columns of `RESULTS`. The keys are asked for only if something was corrected."""
        self.totals.add(fields, applied, results["_verdict"])
        clusters = pl.Series("_cluster", applied.clusters).replace(UNPLACED, None)
        changes = applied.changes
        self._send("records", corrected(fields, changes).with_columns(*results, clusters), documents)
        if changes.height:
            self._send("changes", changes.with_columns(record=keys().gather(changes["row"])).select(_CHANGES.names()))

    def read(self, one: Input, chunk: Chunk) -> None:
        """Take note of what an input holds beside its records."""
        if one.layout.format in ("csv", "tsv", "xlsx"):
            own = [name for name in one.layout.columns if name in chunk.fields]
            self.totals.endings[one.name].add(replace(chunk, fields=chunk.fields[own]))
        if rows := chunk.rejected:
            self.totals.rejected += len(rows)
            self._send("rejected", pl.DataFrame([(*row, one.name) for row in rows], _REJECTED, orient="row"))

    def entities(self, ledger: Ledger | None, columns: Sequence[str]) -> int:
        """The golden records, and how many they are. Without the dedup stage there are none."""
        schema = pl.Schema(dict.fromkeys(columns, pl.String) | {"_entity": pl.String, "_members": pl.Int64})
        entities = ledger.entities() if ledger is not None else np.zeros(0, np.int64)
        self._send("entities", schema.to_frame())
        if ledger is None or self._sink is None:
            return len(entities)
        parts = (entities[part] for part in slices(len(entities), len(columns)))
        for _, (frame, documents) in mapped(partial(_golden, ledger), parts, threads=2):
            self._send("entities", frame.match_to_schema(schema, missing_columns="insert"), documents)
        return len(entities)

    def review(self, reviews: pl.DataFrame) -> None:
        self._send("review", reviews)

    def _send(self, table: Table, frame: pl.DataFrame, documents: pl.Series | None = None) -> None:
        if self._sink is not None:
            self._sink(table, frame, documents)


def _golden(ledger: Ledger, entities: Ints) -> tuple[pl.DataFrame, pl.Series | None]:
    """Golden records, and the documents of their oldest members, whose shape they take."""
    golden = ledger.golden(entities)
    documents = ledger.labels("document", ledger.members(entities)[0][golden.firsts])
    return golden.fields.with_columns(_entity=ledger.entity_ids(entities), _members=golden.sizes), documents


def slices(height: int, width: int) -> Iterator[slice]:
    """Tables are made and written a part at a time, so that they add little to the memory that the records take."""
    step = max(1, _SLICE_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, height, step))


def results_of(ledger: Ledger, rows: Ints) -> pl.DataFrame:
    """The `RESULTS` of each row of a ledger; -1 stands for a superseded record."""
    live = rows >= 0
    found = ledger.result_table(rows[live]).select(
        _entity="entity", _verdict=pl.col("verdict").cast(pl.String), _score=pl.col("score").round(SCORE_DIGITS)
    )
    if live.all():
        return found
    places = pl.Series(np.cumsum(live) - 1).scatter(np.flatnonzero(~live), None)
    return found.select(pl.all().gather(places)).with_columns(pl.col("_verdict").fill_null("superseded"))


def without(applied: Applied, superseded: Ints) -> Applied:
    """A superseded record comes out as it was written, in no cluster."""
    if not len(superseded):
        return applied
    clusters = applied.clusters.copy()
    clusters[superseded] = UNPLACED
    return Applied(applied.changes.filter(~pl.col("row").is_in(pl.Series(superseded).implode())), clusters)
