"""From inputs to tables and an outcome, wherever the inputs come from and the tables go."""

from collections.abc import Sequence

import polars as pl

from tamis.config import Config, StageName
from tamis.config.faults import suggestion
from tamis.errors import TamisError
from tamis.files.intake import SOURCE, Intake
from tamis.files.outcome import Counts, Outcome
from tamis.files.questions import Questions
from tamis.files.session import Session
from tamis.files.stored import clean_stored, questions_of, reconsider, write_records
from tamis.files.streamed import clean_streamed
from tamis.files.tables import Sink, Tables
from tamis.stages import Decision, Records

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
    session.warnings += [note for one in intake.inputs.values() for note in one.notes]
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
    schema = dict.fromkeys(columns, pl.String)
    fields = ledger.originals(rows).match_to_schema(schema, missing_columns="insert").with_columns(keys.alias(KEY))
    tables = Tables(sink, fields.columns, session.config)
    documents = ledger.store.labels.column("document", rows)
    write_records(ledger, Records(fields, keys, documents=documents), rows, tables, named=False)
    return _concluded(session, tables, questions_of(session, ledger), columns, ("the stored records",), decisions)


def _concluded(
    session: Session,
    tables: Tables,
    questions: Questions,
    columns: Sequence[str],
    inputs: tuple[str, ...],
    decisions: Sequence[Decision],
) -> Outcome:
    ledger, models, tally = session.ledger, session.learner.models, tables.tally
    session.progress("Writing the entities and the reviews")
    entities = tables.entities(ledger, columns)
    reviews = questions.table(ledger)
    tables.review(reviews)
    counts = Counts(
        rows=tally.rows,
        rejected=tally.rejected,
        superseded=tally.superseded,
        corrections=sum(tally.changed.values()),
        entities=entities,
        duplicates=tally.duplicates,
        reviews=reviews.height,
        clusters=len(models.points.clusters) if models.points else 0,
        noise=tally.noise,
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
        changes=tally.changes,
        changed=dict(tally.changed),
        filled={name: count for name, count in tally.filled.items() if name not in (KEY, SOURCE)},
        sample=tally.sample,
        warnings=[*session.warnings, *_doubts(session, tables, columns, decisions)],
    )


def _doubts(session: Session, tables: Tables, columns: Sequence[str], decisions: Sequence[Decision]) -> list[str]:
    """What suggests that the run did not do what its user meant."""
    config, ledger, tally, doubts = session.config, session.ledger, tables.tally, []
    if tally.superseded:
        doubts.append(
            f"{tally.superseded:,} of the records are superseded by a later one with the same "
            f'"{config.id or "id"}". If that field does not identify a record, name one that does with --id.'
        )
    if tally.unplaced:
        doubts.append(
            f"{tally.unplaced:,} of the records have no usable point in {', '.join(config.points.fields)}. "
            "Look at those with an empty _cluster: each coordinate must be a plain number."
        )
    pairs = [decision.pair for decision in decisions if decision.kind == "duplicate"]
    if ledger is not None and (strays := sum(bool((ledger.find(pair) < 0).any()) for pair in pairs)):
        doubts.append(
            f"{strays:,} of the decisions name a record that is not there. Check that they were made on this input, "
            "with the same --id and --source, and that no spreadsheet has dropped the zeros before an id."
        )
    stages: dict[str, StageName] = {"duplicate": "dedup", "value": "values"}
    if idle := sum(not config.runs(stages[decision.kind]) for decision in decisions):
        doubts.append(f"{idle:,} of the decisions are for a stage that did not run. Add it to --stages to follow them.")
    return doubts + _unknown_fields(config, columns)


def _unknown_fields(config: Config, columns: Sequence[str]) -> list[str]:
    """A rule for a misspelled field would silently do nothing. It is no error, as fields may come and go."""
    values, dedup = config.values, config.dedup
    named = {
        "values": [*(values.fields or ()), *values.ignore, *values.known, *values.protected, *values.clusters],
        "dedup": [*dedup.fields, *dedup.merge_if_same, *dedup.never_if_different, *dedup.golden],
    }
    return [
        f'The [{table}] settings name a field "{name}" that no record has. {suggestion(name, columns)}'
        for table, names in named.items()
        for name in dict.fromkeys(names)
        if columns and name not in columns
    ]
