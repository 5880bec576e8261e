"""The review page over an output folder."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from aiohttp import web
from aiohttp.http import HttpProcessingError

from tamis.arrays import Ints
from tamis.errors import TamisError
from tamis.files.answers import latest
from tamis.files.folder import Folder
from tamis.files.outcome import Outcome
from tamis.files.run import reopen, rewrite
from tamis.stages import Decision, Ledger, Views, query
from tamis.stages.protocol import Json
from tamis.web.access import configured_token, guard
from tamis.web.app import add_routes
from tamis.web.backend import UnavailableError
from tamis.web.listening import listen, url_of


def serve(folder: Path, host: str, port: int) -> None:
    """Serve the page until interrupted. Port 0 takes a free one."""
    app = web.Application(middlewares=[guard(host, configured_token())])
    with listen(host, port) as listener:
        print(f"Opening {folder}, which takes about as long as cleaning it did.", flush=True)
        backend = FolderBackend(folder)
        add_routes(app, backend)
        ready = f"Review at {url_of(host, listener)} (Ctrl+C stops; every decision is kept)."
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        web.run_app(app, sock=listener, access_log=None, print=lambda _: print(ready, flush=True))
    if backend.unapplied:
        print(
            f"The outputs do not follow the latest decisions yet. Press Apply next time, or clean into {folder} again."
        )


def _is_our_fault(entry: logging.LogRecord) -> bool:
    """A malformed request has had its 400. Its traceback would only alarm, and would quote the request."""
    return not (entry.exc_info and isinstance(entry.exc_info[1], HttpProcessingError | web.RequestPayloadError))


class OpenReviews:
    """The questions of one run that no decision has settled since."""

    def __init__(self, outcome: Outcome) -> None:
        self.ledger = outcome.ledger
        self._values = {question["id"]: question for question in outcome.questions}
        self._rows: dict[str, int] = {}
        self._answers: dict[tuple[str | None, str | None], dict[str | None, str]] = {}
        self.priorities = {review_id: question["priority"] for review_id, question in self._values.items()}
        if self.ledger is not None:
            self._ask(self.ledger, Views(self.ledger).open_reviews())

    def get(self, review_id: str) -> Json | None:
        if self.ledger is not None and review_id in self._rows:
            return Views(self.ledger).reviews(np.array([self._rows[review_id]]))[0]
        return self._values.get(review_id)

    def decide(self, decisions: Sequence[Decision]) -> None:
        """Entities follow at once. What takes learning again, corrections included, waits for the next run."""
        self._decide_values([decision for decision in decisions if decision.kind == "value"])
        if self.ledger is None:
            return
        self.ledger.decide(decisions)
        settled = self.ledger.settle()
        for review_id in _ids(self.ledger, *settled.answered):
            self._rows.pop(review_id, None)
            self.priorities.pop(review_id, None)
        self._ask(self.ledger, settled.asked)

    def _ask(self, ledger: Ledger, rows: Ints) -> None:
        ids = _ids(ledger, rows, ledger.store["candidate"][rows].astype(np.int64))
        self._rows.update(zip(ids, rows.tolist(), strict=True))
        self.priorities.update(zip(ids, ledger.store["priority"][rows].tolist(), strict=True))

    def _decide_values(self, decisions: Sequence[Decision]) -> None:
        """A value is settled by a yes, or by a no to each of its candidates."""
        for decision in decisions:
            self._answers.setdefault((decision.field, decision.value), {})[decision.proposal] = decision.decision
        for review_id, question in self._values.items() if decisions else ():
            answers = self._answers.get((question["field"], question["value"]), {})
            if "yes" in answers.values() or all(answers.get(one["value"]) == "no" for one in question["candidates"]):
                self.priorities.pop(review_id, None)
            else:
                self.priorities[review_id] = question["priority"]


def _ids(ledger: Ledger, rows: Ints, candidates: Ints) -> list[str]:
    return list(map(Views(ledger).review_id, ledger.store.keys(rows), ledger.store.keys(candidates)))


class FolderBackend:
    """Decisions go to the folder's log at once, and into its outputs on `apply`."""

    def __init__(self, path: Path) -> None:
        self.name = path.resolve().name
        self._folder = Folder(path)
        self._applying = asyncio.Lock()
        self._adopt(reopen(path))

    def _adopt(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._log = self._folder.log()  # Should other data be cleaned into the folder, these decisions stay with this.
        logged = [Decision.parse(decision) for decision in self._folder.decisions(self._log)]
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
            self._folder.record([decision.to_json() for decision in decisions], self._log)
        except OSError as error:
            raise UnavailableError(f"Cannot write {self._log}: {error.strerror}.") from None
        self._waiting += decisions
        self._reviews.decide(decisions)

    async def apply(self) -> None:
        """Reviewing goes on meanwhile, and what is decided then waits for the next time."""
        async with self._applying:
            try:
                self._adopt(await asyncio.to_thread(rewrite, self._folder.path))
            except OSError as error:
                raise UnavailableError(f"Cannot rewrite {self._folder.path}: {error.strerror}.") from None

    async def query(self, name: str, arguments: Json) -> Json:
        if self._outcome.ledger is not None:
            return query(self._outcome.ledger, name, arguments)
        if name == "overview":
            return {"records": self._outcome.counts.rows}
        raise TamisError("This run was made without the dedup stage, so it holds no records to look up.")


def _standing(decisions: Sequence[Decision]) -> set[tuple[object, str | None, str]]:
    """The subject, proposal and answer of each decision that was neither replaced nor undone."""
    return {
        (frozenset(one.pair) if one.kind == "duplicate" else (one.field, one.value), one.proposal, one.decision)
        for one in latest(decisions)
        if one.decision != "undo"
    }
