"""A run with the dedup stage: every record is stored in a ledger, beside those of earlier runs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from tamis.arrays import Ints
from tamis.epochs import Applied, Models
from tamis.epochs.models import CHANGES
from tamis.errors import TamisError
from tamis.files.inputs.intake import SOURCE, Intake
from tamis.files.outputs.review_table import ReviewTable
from tamis.files.outputs.tables import Tables, results_of, slices
from tamis.files.session import Session
from tamis.files.warnings import usage
from tamis.ledger import Ledger
from tamis.points import UNPLACED
from tamis.records.decisions import Decision
from tamis.store import Records


def clean_stored(
    intake: Intake, session: Session, ledger: Ledger, decisions: Sequence[Decision], tables: Tables, again: bool
) -> ReviewTable:
    """`again` says that the ledger holds the input's records already, perhaps as later runs have updated them."""
    records, brought = _read(intake, session, tables)
    if again:
        rows = _found(ledger, records)
        if decisions:
            reconsider(session, ledger, decisions)
    else:
        if has_past := len(ledger) > 0:
            session.warnings += usage.about_updates(ledger, records)
        session.progress(f"Storing {len(records.ids):,} records")
        rows, replaced = ledger.upsert(records)
        session.warnings += usage.about_overruling(ledger, brought)
        reconsider(session, ledger, [*brought, *decisions], rows[rows >= 0], replaced, rescan=has_past)
    session.progress("Writing the records")
    write_records(ledger, records, rows, tables, intake.named)
    return review_table_of(session, ledger)


def reconsider(
    session: Session,
    ledger: Ledger,
    decisions: Sequence[Decision],
    added: Ints | None = None,
    replaced: pl.DataFrame | None = None,
    rescan: bool = True,
) -> None:
    """Learn from all that is stored, and settle every record. Values and points are done beside the duplicates."""
    session.decide(decisions)
    rows, learner = ledger.rows(), session.learner
    originals = ledger.originals(rows)
    arrived = originals if added is not None and len(added) == len(rows) else _originals(ledger, added)
    gone = pl.DataFrame() if replaced is None else replaced

    def correct() -> tuple[Models, Applied]:
        learner.retract(gone)
        learner.add(arrived)
        models = learner.reduce()
        return models, models.apply(originals)

    with ThreadPoolExecutor(1) as pool:
        correcting = pool.submit(correct)
        session.progress("Learning how to compare the records")
        ledger.learn()
        if rescan:
            ledger.rescan()
        session.progress("Finding duplicates")
        cut_short = ledger.settle().cut_short
        session.progress("Correcting values")
        models, applied = correcting.result()
    ledger.activate(models)
    ledger.amend(rows, applied)
    ledger.settle()
    if cut_short:
        session.warnings.append(
            f"{cut_short:,} records share all they hold with too many others to be compared with each, so some of "
            "their duplicates may be missed. A field that tells them apart would help."
        )


def write_records(ledger: Ledger, records: Records, rows: Ints, tables: Tables, named: bool) -> None:
    """`rows` holds each record's row in the ledger, or -1 where it is superseded and comes out as written."""
    for part in slices(len(rows), records.fields.width):
        fields, places = records.fields[part], np.flatnonzero(rows[part] >= 0)
        live = rows[part][places]
        clusters = np.full(len(rows[part]), UNPLACED)
        clusters[places] = ledger.results(live)["cluster"]
        changes = _still_true(ledger.changes(live), places, fields)
        if named and records.sources is not None:
            fields = fields.with_columns(records.sources[part].alias(SOURCE))
        documents = None if records.documents is None else records.documents[part]
        keys = records.keys[part]
        tables.records(fields, documents, Applied(changes, clusters), results_of(ledger, rows[part]), keys.clone)


def review_table_of(session: Session, ledger: Ledger) -> ReviewTable:
    questions = ReviewTable(session.learner.reviews())
    if questions.about_values:
        questions.find_examples(ledger.originals(), ledger.keys)
    return questions


def _read(intake: Intake, session: Session, tables: Tables) -> tuple[Records, list[Decision]]:
    batches = []
    for batch in intake:
        batches.append(batch)
        tables.read(intake.inputs[batch.source], batch.chunk)
        session.progress(f"Reading: {batch.row + batch.chunk.fields.height:,} records")
    return intake.whole(batches), [decision for batch in batches for decision in intake.decisions(batch)]


def _found(ledger: Ledger, records: Records) -> Ints:
    rows = ledger.find(records.keys)
    if (rows < 0).any():
        raise TamisError("The state folder no longer holds the records of this run. Run `tamis clean` again.")
    return np.where(records.keys.is_last_distinct().to_numpy(), rows, -1)


def _originals(ledger: Ledger, rows: Ints | None) -> pl.DataFrame:
    return pl.DataFrame() if rows is None or not len(rows) else ledger.originals(rows)


def _still_true(changes: pl.DataFrame, places: Ints, fields: pl.DataFrame) -> pl.DataFrame:
    """A ledger's changes by place in `fields`, less those to values that a later run brought."""
    if changes.is_empty():
        return CHANGES.to_frame()
    changes = changes.with_columns(row=places[changes["row"].to_numpy()]).with_row_index()
    kept = [
        group.filter(fields[str(name)].gather(group["row"]) == group["original"])
        for (name,), group in changes.partition_by("field", as_dict=True).items()
        if str(name) in fields
    ]
    return pl.concat([changes.clear(), *kept]).sort("index").drop("index")
