"""A run with the dedup stage: every record is stored in a ledger, beside those of earlier runs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.arrays import Bools, Ints
from tamis.epochs import Applied, Models
from tamis.epochs.models import CHANGES
from tamis.errors import TamisError
from tamis.files.inputs.intake import SOURCE, Intake
from tamis.files.outputs.review_table import ReviewTable
from tamis.files.outputs.tables import DELETED, SUPERSEDED, Tables, results_of, slices
from tamis.files.passes.deleting import delisted, lacking
from tamis.files.session import Session
from tamis.files.warnings import usage
from tamis.ledger import Ledger
from tamis.points import UNPLACED
from tamis.records.decisions import Decision
from tamis.series import values_of
from tamis.store import REFERENCE, Records


class Terms(NamedTuple):
    """How an input stands to the stored records."""

    again: bool = False
    """The ledger holds its records already, perhaps as later runs have updated them."""
    complete: bool = False
    force: bool = False
    changes_only: bool = False


def clean_stored(
    intake: Intake, session: Session, ledger: Ledger, decisions: Sequence[Decision], tables: Tables, terms: Terms
) -> None:
    records, is_flagged, brought = _read(intake, session, tables)
    if terms.again:
        rows = _found(ledger, records, is_flagged)
        if decisions:
            reconsider(session, ledger, decisions)
    else:
        if has_past := len(ledger) > 0:
            session.warnings += usage.about_updates(ledger, records)
        gone = lacking(ledger, intake, records, tables.totals.rejected, terms.force) if terms.complete else []
        session.progress(f"Storing {len(records.ids):,} records")
        turnover = Turnover()
        if intake.reference:
            _refuse_listed_keys(records)
            listed = intake.reference.read()
            turnover.apply(ledger, listed, delisted(ledger, listed))
        rows = _store(ledger, records, is_flagged, gone, turnover)
        tables.totals.deleted = turnover.deleted
        session.warnings += usage.about_overruling(ledger, brought)
        reconsider(session, ledger, [*brought, *decisions], turnover, rescan=has_past)
    session.progress("Writing the records")
    write_records(ledger, records, rows, tables, intake.named)


class Turnover:
    """What a run adds to the stored records and takes from them, for the learner to count."""

    def __init__(self) -> None:
        self.added: list[Ints] = []
        self.gone: list[pl.DataFrame] = []
        self.deleted = 0

    def apply(self, ledger: Ledger, records: Records | None, deleted: Sequence[str]) -> Ints:
        """Delete, then store. Returns the rows of the records."""
        removed = ledger.delete(deleted)
        self.gone.append(ledger.originals(removed))
        self.deleted += int(np.count_nonzero(~ledger.is_listed(removed)))
        rows, replaced = ledger.upsert(records) if records else (removed[:0], pl.DataFrame())
        self.added.append(rows[rows >= 0])
        self.gone.append(replaced)
        return rows


def _store(ledger: Ledger, records: Records, is_flagged: Bools, gone: Sequence[str], turnover: Turnover) -> Ints:
    """Of several rows with one key the last counts, whether it writes the record or deletes it."""
    if not is_flagged.any():
        return turnover.apply(ledger, records, gone)
    is_last = records.keys.is_last_distinct().to_numpy()
    rows, kept = np.where(is_last, DELETED, SUPERSEDED), np.flatnonzero(is_last & ~is_flagged)
    rows[kept] = turnover.apply(ledger, records.take(kept), [*gone, *records.keys.filter(is_last & is_flagged)])
    return rows


def _refuse_listed_keys(records: Records) -> None:
    if records.keys.str.contains(f"(?:^|:){REFERENCE}:").any():
        raise TamisError(f'A key of the input has "{REFERENCE}:" in it, which names the reference. Change that id.')


def reconsider(
    session: Session,
    ledger: Ledger,
    decisions: Sequence[Decision],
    turnover: Turnover | None = None,
    rescan: bool = True,
) -> None:
    """Learn from all that is stored, and settle every record. Values and points are done beside the duplicates."""
    session.decide(decisions)
    rows, learner = ledger.rows(), session.learner
    originals = ledger.originals(rows)
    turnover = turnover or Turnover()
    added = np.concatenate([rows[:0], *turnover.added])
    arrived = originals if len(added) == len(rows) else ledger.originals(added)

    def correct() -> tuple[Models, Applied]:
        for gone in turnover.gone:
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
    """`rows` holds each record's row in the ledger, or `SUPERSEDED` or `DELETED`: those come out as written."""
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
        if ledger.config.reference is not None:
            tables.matches(ledger, live)


def review_table_of(session: Session, ledger: Ledger) -> ReviewTable:
    questions = ReviewTable(session.learner.reviews())
    if questions.about_values:
        questions.find_examples(ledger.originals(), ledger.keys)
    return questions


def _read(intake: Intake, session: Session, tables: Tables) -> tuple[Records, Bools, list[Decision]]:
    """The records, which of them are flagged as deleted, and the decisions that they bring."""
    batches = []
    for batch in intake:
        batches.append(batch)
        tables.read(intake.inputs[batch.source], batch.chunk)
        session.progress(f"Reading: {batch.row + batch.chunk.fields.height:,} records")
    is_flagged = np.concatenate([np.zeros(0, bool), *map(intake.deleted, batches)])
    return intake.whole(batches), is_flagged, [decision for batch in batches for decision in intake.decisions(batch)]


def _found(ledger: Ledger, records: Records, is_flagged: Bools) -> Ints:
    """Some may have been deleted since. If all were, the state is another one."""
    rows = ledger.find(records.keys)
    if not is_flagged.all() and (rows < 0).all():
        raise TamisError("The state folder no longer holds the records of this run. Run `tamis clean` again.")
    rows = np.where(is_flagged | (rows < 0), DELETED, rows)
    return np.where(records.keys.is_last_distinct().to_numpy(), rows, SUPERSEDED)


def _still_true(changes: pl.DataFrame, places: Ints, fields: pl.DataFrame) -> pl.DataFrame:
    """A ledger's changes by place in `fields`, less those to values that a later run brought."""
    if changes.is_empty():
        return CHANGES.to_frame()
    changes = changes.with_columns(row=places[changes["row"].to_numpy()]).with_row_index()
    kept = [
        group.filter(values_of(fields, str(name)).gather(group["row"]) == group["original"])
        for (name,), group in changes.partition_by("field", as_dict=True).items()
        if str(name) in fields
    ]
    return pl.concat([changes.clear(), *kept]).sort("index").drop("index")
