"""What the review page asks of an output folder."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

from tamis.errors import TamisError
from tamis.files.inputs.answers import latest
from tamis.files.outputs.folder import Folder
from tamis.files.outputs.log_file import append_to_log, read_log
from tamis.files.reopening import Reopened, reopen
from tamis.files.review.open_reviews import OpenReviews
from tamis.files.run import rewrite
from tamis.ledger import query
from tamis.nested import Json
from tamis.records.decisions import Decision
from tamis.web.backend import UnavailableError


class FolderBackend:
    """Decisions go to the folder's log at once, and into its outputs on `apply`."""

    def __init__(self, path: Path) -> None:
        self.name = path.resolve().name
        self._folder = Folder(path)
        self._applying = asyncio.Lock()
        self._adopt(reopen(path))

    def _adopt(self, outcome: Reopened) -> None:
        self._outcome = outcome
        self._log = self._folder.log()  # Should other data be cleaned into the folder, these decisions stay with this.
        logged = [Decision.parse(decision) for decision in read_log(self._log)]
        applied = self._folder.manifest().applied
        self._applied, self._waiting = logged[:applied], logged[applied:]
        self._reviews = OpenReviews(outcome)
        self._reviews.decide(self._waiting)

    @property
    def priorities(self) -> Mapping[str, float]:
        return self._reviews.priorities

    @property
    def unapplied(self) -> int:
        """How many questions now have another answer than the outputs follow."""
        before, now = _standing(self._applied), _standing(self._applied + self._waiting)
        return len({subject for subject, _, _ in before ^ now})

    async def review(self, review_id: str) -> Json | None:
        return self._reviews.get(review_id)

    async def decide(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            decision.check(self._outcome.config)
        try:
            append_to_log(self._log, [decision.to_json() for decision in decisions])
        except OSError as error:
            raise UnavailableError(f"Cannot write {self._log}: {error.strerror}.") from None
        self._waiting += decisions
        self._reviews.decide(decisions)

    async def apply(self) -> None:
        """Reviewing goes on meanwhile, and what is decided then waits for the next time."""
        async with self._applying:
            try:
                self._adopt(Reopened.of(await asyncio.to_thread(rewrite, self._folder.path)))
            except OSError as error:
                raise UnavailableError(f"Cannot rewrite {self._folder.path}: {error.strerror}.") from None

    async def query(self, name: str, arguments: Json) -> Json:
        if self._outcome.ledger is not None:
            return query(self._outcome.ledger, name, arguments)
        if name == "overview":
            return {"records": self._outcome.records}
        raise TamisError("This run was made without the dedup stage, so it holds no records to look up.")


def _standing(decisions: Sequence[Decision]) -> set[tuple[object, str | None, str]]:
    """The subject, proposal and answer of each decision that was neither replaced nor undone."""
    return {
        (frozenset(one.pair) if one.kind == "duplicate" else (one.field, one.value), one.proposal, one.decision)
        for one in latest(decisions)
        if one.decision != "undo"
    }
