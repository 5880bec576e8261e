"""A run without the dedup stage: one pass to learn and one to write, holding a few batches at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from tamis.arrays import Array, Ints
from tamis.epochs.learner import Summaries
from tamis.epochs.models import value_reviews
from tamis.files.inputs.intake import SOURCE, Batch, Intake
from tamis.files.inputs.repeats import Repeats, digests
from tamis.files.outputs.review_table import ReviewTable
from tamis.files.outputs.tables import RESULTS, Tables, without
from tamis.files.session import Session
from tamis.files.threads import mapped
from tamis.records.decisions import Decision


def clean_streamed(
    intake: Intake, session: Session, decisions: Sequence[Decision], tables: Tables, mappers: int
) -> ReviewTable:
    superseded = _learn(intake, session, mappers)
    session.decide(decisions)
    session.progress("Computing the models")
    models = session.learner.reduce()
    questions = ReviewTable(value_reviews(session.learner.models.values))
    for batch, applied in mapped(lambda batch: models.apply(batch.chunk.fields), intake, mappers):
        fields, stale = batch.chunk.fields, _within(batch, superseded)
        results, flagged = RESULTS.to_frame().clear(fields.height), np.flatnonzero(intake.deleted(batch))
        verdicts = results["_verdict"].scatter(flagged, "deleted").scatter(stale, "superseded")
        results, stale = results.with_columns(verdicts), np.union1d(stale, flagged)
        keys = partial(intake.keys, batch)
        questions.find_examples(fields, keys)
        if intake.named:
            fields = fields.with_columns(pl.lit(batch.source).alias(SOURCE))
        tables.read(intake.inputs[batch.source], batch.chunk)
        tables.records(fields, batch.chunk.documents, without(applied, stale), results, keys)
        session.progress(f"Writing: {tables.totals.rows:,} records")
    return questions


def _learn(intake: Intake, session: Session, mappers: int) -> Ints:
    """Count each live record once, and return the rows of the superseded ones."""
    learner, counted = session.learner, session.past.digests
    fresh = {source for source, one in intake.inputs.items() if not counted or one.digest not in counted}

    def summarise(batch: Batch) -> tuple[Summaries, Array | None]:
        summary = Summaries(session.config)
        if batch.source in fresh:
            summary.count(_unflagged(intake, batch, np.arange(batch.chunk.fields.height)))
        return summary, digests(intake.keys(batch)) if intake.has_ids else None

    with Repeats() as repeats:
        for batch, (summary, hashes) in mapped(summarise, intake, mappers):
            learner.summaries.merge(summary)
            if hashes is not None:
                repeats.add(hashes)
            session.progress(f"Reading: {batch.row + batch.chunk.fields.height:,} records")
        superseded = repeats.superseded(map(intake.keys, intake))
    for batch in intake if len(superseded) else ():
        if batch.source in fresh and len(stale := _within(batch, superseded)):
            learner.retract(_unflagged(intake, batch, stale))
    return superseded


def _unflagged(intake: Intake, batch: Batch, rows: Ints) -> pl.DataFrame:
    fields, rows = batch.chunk.fields, rows[~intake.deleted(batch)[rows]]
    return fields if len(rows) == fields.height else fields[rows]


def _within(batch: Batch, rows: Ints) -> Ints:
    """Those of some ascending rows that a batch holds, counted from its start."""
    first, last = np.searchsorted(rows, [batch.row, batch.row + batch.chunk.fields.height])
    return rows[first:last] - batch.row
