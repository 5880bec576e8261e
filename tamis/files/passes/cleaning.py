"""From inputs to tables and an outcome, wherever the inputs come from and the tables go."""

from collections.abc import Sequence

import polars as pl

from tamis.errors import TamisError
from tamis.files.inputs.intake import SOURCE, Intake
from tamis.files.outcome import Counts, Outcome
from tamis.files.outputs.review_table import ReviewTable
from tamis.files.outputs.tables import Sink, Tables
from tamis.files.passes.stored import clean_stored, reconsider, review_table_of, write_records
from tamis.files.passes.streamed import clean_streamed
from tamis.files.session import Session
from tamis.files.warnings import usage
from tamis.files.warnings.held import about_held_merges
from tamis.files.warnings.results import about_certainty
from tamis.records.decisions import Decision
from tamis.store import Records

KEY = "_key"


def clean_inputs(
    intake: Intake,
    session: Session,
    decisions: Sequence[Decision],
    sink: Sink | None,
    *,
    mappers: int = 1,
    again: bool = False,
) -> Outcome:
    """`again` says that the session's state holds this input already."""
    config = session.config
    if not any(map(config.runs, config.stages)):
        raise TamisError("The points stage needs coordinates. Name their fields, as in --point x,y.")
    if intake.named and not session.past.named and session.ledger:
        raise TamisError(
            "The state's records came from one input at a time, so their keys name no source. These inputs' keys "
            "would, and a stored record that comes again would be stored twice. Join the inputs into one, or start "
            "a new state folder with all the sources."
        )
    session.warnings += usage.about_inputs(intake, session.past.columns)
    tables = Tables(sink, [*intake.layout.columns, *([SOURCE] if intake.named else [])], config)
    if session.ledger is None:
        questions = clean_streamed(intake, session, decisions, tables, mappers)
    else:
        questions = clean_stored(intake, session, session.ledger, decisions, tables, again)
    columns = list(dict.fromkeys((*intake.layout.columns, *session.past.columns)))
    names = tuple(one.name for one in intake.inputs.values())
    return _concluded(session, tables, questions, columns, names, decisions)


def clean_again(session: Session, decisions: Sequence[Decision], sink: Sink | None, rescan: bool = True) -> Outcome:
    """The tables of every record in the session's state, after looking at each anew."""
    ledger, columns = session.ledger, session.past.columns
    if ledger is None:
        raise TamisError("This state was made without the dedup stage, so it stores no records.")
    if rescan or decisions:
        reconsider(session, ledger, decisions)
    rows, keys = ledger.rows(), ledger.keys()
    schema = dict.fromkeys((*columns, KEY), pl.String)
    fields = pl.DataFrame([*ledger.originals(rows), keys.alias(KEY)]).match_to_schema(schema, missing_columns="insert")
    tables = Tables(sink, fields.columns, session.config)
    documents = ledger.labels("document", rows)
    write_records(ledger, Records(fields, keys, documents=documents), rows, tables, named=False)
    return _concluded(session, tables, review_table_of(session, ledger), columns, ("the stored records",), decisions)


def _concluded(
    session: Session,
    tables: Tables,
    questions: ReviewTable,
    columns: Sequence[str],
    inputs: tuple[str, ...],
    decisions: Sequence[Decision],
) -> Outcome:
    ledger, models, totals = session.ledger, session.learner.models, tables.totals
    session.progress("Writing the entities and the reviews")
    entities = tables.entities(ledger, columns)
    reviews = questions.table(ledger)
    tables.review(reviews)
    counts = Counts(
        rows=totals.rows,
        rejected=totals.rejected,
        superseded=totals.superseded,
        corrections=sum(totals.changed.values()),
        entities=entities,
        duplicates=totals.duplicates,
        reviews=reviews.height,
        clusters=len(models.points.clusters) if models.points else 0,
        noise=totals.noise,
        decisions=len(decisions),
    )
    return Outcome(
        config=session.config,
        inputs=inputs,
        counts=counts,
        ledger=ledger,
        values=models.values,
        points=models.points,
        reviews=reviews,
        questions=questions.about_values,
        changes=totals.changes,
        changed=dict(totals.changed),
        filled={name: count for name, count in totals.filled.items() if name not in (KEY, SOURCE)},
        sample=totals.sample,
        warnings=[
            *session.warnings,
            *usage.about_records(session.config, totals),
            *(about_held_merges(ledger, columns) if ledger else ()),
            *(about_certainty(ledger) if ledger else ()),
            *usage.about_decisions(session.config, ledger, decisions, columns),
            *usage.about_settings(session.config, ledger, columns),
        ],
    )
