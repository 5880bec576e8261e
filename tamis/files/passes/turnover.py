"""Changes to the stored records, and bringing the models and the entities up to date with them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tamis.arrays import Bools, Ints
from tamis.epochs import Applied
from tamis.files.session import Session
from tamis.ledger import Ledger
from tamis.records.decisions import Decision
from tamis.store import NO_ROW, Records


class Turnover:
    """One run's changes. The learner counts each record that is live in the end, once."""

    def __init__(self, session: Session, ledger: Ledger) -> None:
        self._session, self._ledger = session, ledger
        self._began_at, self._has_past = ledger.arrivals, len(ledger) > 0
        self._removed = self.deleted = 0
        """Deleted records. The first count includes the rows of a reference."""

    def is_new(self, rows: Ints) -> Bools:
        """Whether this run wrote each of these rows."""
        return self._ledger.written(rows) >= self._began_at

    def was_stored(self, rows: Ints) -> Bools:
        """Whether each of these rows was there before this run."""
        return self._ledger.ages(rows) < self._began_at

    def write(self, records: Records) -> Ints:
        if self._has_past:
            stored = np.unique(self._ledger.find(records.keys))
            self._retract(stored[stored != NO_ROW])
        return self._ledger.upsert(records)

    def delete(self, keys: Sequence[str]) -> None:
        self._retract(rows := self._ledger.delete(keys))
        self._removed += len(rows)
        self.deleted += int(np.count_nonzero(~self._ledger.is_listed(rows)))

    def conclude(self, decisions: Sequence[Decision], thoroughly: bool = False) -> None:
        """Settle every record that this run wrote; and all the others too, if that is asked for or due."""
        session, ledger = self._session, self._ledger
        session.decide(decisions)
        rows = ledger.rows()
        added = rows[self.is_new(rows)] if self._has_past else rows
        is_thorough = session.upkeep.is_due(len(rows) if thoroughly else len(added) + self._removed, len(rows))
        is_thorough |= ledger.dedup_model is None
        # A correction may lead to a spelling that only a deleted record held.
        doubted = rows[ledger.change_counts(rows) > 0] if self._removed else rows[:0]
        revised = rows if is_thorough else np.union1d(added, doubted)

        with ThreadPoolExecutor(1) as pool:  # Values and points are done beside the duplicates.
            correcting = pool.submit(self._corrections, added, revised, is_thorough or self._removed > 0)
            if is_thorough:
                session.progress("Learning how to compare the records")
                ledger.learn()
                if self._has_past:
                    ledger.rescan()
            session.progress("Finding duplicates")
            cut_short = ledger.settle().cut_short
            session.progress("Correcting values")
            corrections = correcting.result()
        ledger.activate(session.learner.models)
        for some, applied in corrections:
            ledger.amend(some, applied)
        ledger.settle()
        if cut_short:
            session.warnings.append(
                f"{cut_short:,} records share all they hold with too many others to be compared with each, so some "
                "of their duplicates may be missed. A field that tells them apart would help."
            )

    def _retract(self, rows: Ints) -> None:
        for some in self._ledger.in_parts(rows[~self.is_new(rows)] if self._counts else rows[:0]):
            self._session.learner.retract(self._ledger.originals(some))

    @property
    def _counts(self) -> bool:
        return self._session.config.runs("values") or self._session.config.runs("points")

    def _corrections(self, added: Ints, revised: Ints, reduces: bool) -> list[tuple[Ints, Applied]]:
        ledger, learner = self._ledger, self._session.learner
        for some in ledger.in_parts(added if self._counts else added[:0]):
            learner.add(ledger.originals(some))
        models = learner.reduce() if reduces else learner.models
        return [(some, models.apply(ledger.originals(some))) for some in ledger.in_parts(revised) if self._counts]
