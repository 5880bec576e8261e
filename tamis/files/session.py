"""The engines of one run, and what they carry over from earlier runs through a state folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from uuid import uuid4

import orjson

from tamis.arrays import Array
from tamis.config import Config
from tamis.disk import Snapshot
from tamis.epochs import Learner
from tamis.errors import TamisError
from tamis.files.changed import TAG, Changed
from tamis.files.inputs.intake import Intake
from tamis.files.state import STATE_FILE, JournalFile
from tamis.files.upkeep import Upkeep
from tamis.formats import Format
from tamis.journal import keep, standing
from tamis.ledger import Ledger
from tamis.ledger.entries import RECORD
from tamis.records.decisions import Decision

SNAPSHOT, COMMIT, CONFIG = "snapshot", "commit", "config"
LARGE = 20_000
"""Records."""
_QUICKLY_READ = 8 << 20

Progress = Callable[[str], None]
"""Takes a few words on what is being done now."""


def silently(_: str) -> None:
    """The `Progress` of those who do not want to know."""


@dataclass(frozen=True)
class Past:
    """What a state folder says about the runs that wrote it."""

    config: Config | None = None
    format: Format = "csv"
    columns: tuple[str, ...] = ()
    named: bool = False
    """The names of the input files were the records' sources."""
    digests: tuple[str, ...] = ()
    """The inputs that were counted without being stored, which must not be counted twice."""

    @classmethod
    def of(cls, state: JournalFile | None) -> "Past":
        if state is None or not (text := state.tags.get("run")):
            return cls()
        run = orjson.loads(text)
        config = Config.model_validate(run["config"])
        return cls(config, run["format"], tuple(run["columns"]), run["named"], tuple(run["digests"]))

    def after(self, intake: Intake, format: Format) -> "Past":
        counted = [] if intake.config.runs("dedup") else [one.digest for one in intake.inputs.values()]
        columns, inputs = (*self.columns, *intake.layout.columns), (*self.digests, *counted)
        return Past(intake.config, format, tuple(dict.fromkeys(columns)), intake.named, tuple(dict.fromkeys(inputs)))

    def tags(self) -> dict[str, str]:
        config = (self.config or Config()).model_dump(mode="json", exclude_unset=True, exclude={"kafka"})
        return {"run": orjson.dumps(vars(self) | {"config": config}).decode()}


@contextmanager
def opened(folder: Path | None, *, create: bool = False) -> Iterator[JournalFile | None]:
    """A state folder's journal, held against other runs."""
    if folder is None:
        yield None
        return
    if folder.exists() and not folder.is_dir():
        raise TamisError(f"{folder} is a file. Expected --state to name a folder.")
    if not create and not (folder / STATE_FILE).exists():
        raise TamisError(f"{folder} holds no state. Expected a folder that `tamis clean --state` wrote.")
    with JournalFile(folder / STATE_FILE) as state:
        yield state


class Session:
    def __init__(
        self,
        config: Config,
        state: JournalFile | None,
        progress: Progress = silently,
        *,
        again: bool = False,
        room: Path | None = None,
        dense_ids: bool = False,
    ) -> None:
        """`again` says that the last run is done once more, with further decisions.

        Without a state, a large run keeps its snapshot in `room`, and entities are numbered by row unless `dense_ids`.
        """
        self.config, self.progress, self.past = config, progress, Past.of(state)
        self.warnings: list[str] = []
        self.upkeep = Upkeep.of(state, config)
        self.commit = uuid4().hex
        """Tags a snapshot as that of this run."""
        self._state, self._snapshot = state, Snapshot(state.path.parent / SNAPSHOT if state else room)
        saved = self._snapshot.open() if state else None
        is_current = saved is not None and state is not None and saved[1] == state.tags.get(COMMIT)
        self._storage = saved[0] if saved and is_current else self._snapshot.empty()
        if state is not None and not is_current:
            self._snapshot.discard()  # It may hold records that have been deleted since.
        self.learner = Learner(config)
        lasts = state is not None or dense_ids
        self.ledger = Ledger(config, storage=self._storage, lasts=lasts) if config.runs("dedup") else None
        if state is not None and self.past.config is not None:
            self._restore(state, self.past.config, is_current)
        self._before: tuple[Changed, Array] | None = None
        if state is not None and self.ledger is not None:
            self._before = Changed.resumed(state.tags.get(TAG), self.ledger, again), self.ledger.digests()

    @property
    def is_large(self) -> bool:
        """Whether a snapshot is worth its room. A smaller table is quickly worked out again."""
        return self.ledger is not None and len(self.ledger) >= LARGE

    @property
    def keeps_records(self) -> bool:
        return self._before is not None

    @cached_property
    def changed(self) -> Changed | None:
        """To be asked once the work is done. None without a state."""
        return self._before[0].since(self._before[1], self.ledger) if self._before and self.ledger is not None else None

    def decide(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            decision.check(self.config)
        self.learner.decide(decisions)
        if self.ledger is not None:
            self.ledger.decide(decisions)

    def save(self, intake: Intake, format: Format) -> None:
        """Store what changed, all or nothing."""
        if self._state is None:
            return
        self.progress("Saving the state")
        journal = chain(self.learner.journal(), self.ledger.journal() if self.ledger is not None else ())
        tags = self.past.after(intake, format).tags() | self.upkeep.tag() | {COMMIT: self.commit}
        self._state.apply(journal, tags | (self.changed.tag() if self.changed else {}))
        self._save_snapshot()

    def leave_snapshot(self) -> None:
        """Without a state, keep what it takes to reopen the run."""
        if self._state is not None:
            return
        if self.ledger is not None and self.is_large:
            config = {CONFIG: self.config.model_dump_json(exclude_unset=True, exclude={"kafka"}).encode()}
            keep(self._storage, standing(self.ledger.journal(with_records=False)) | self.learner.models.parts | config)
        self._save_snapshot()

    def _save_snapshot(self) -> None:
        if self.ledger is None or not self.is_large:
            self._snapshot.discard()
            return
        self.ledger.erase()
        try:
            self._snapshot.save(self._storage, self.commit)
        except OSError as error:
            self.progress(f"No snapshot was kept ({error.strerror}). Nothing is lost, but the next start is slower")

    def reported(self) -> None:
        """Note that the list of changed entities has reached its reader."""
        if self._state is not None and self.changed:
            self._state.apply((), replace(self.changed, is_reported=True).tag())

    def _restore(self, state: JournalFile, earlier: Config, has_records: bool) -> None:
        if earlier.runs("dedup") != self.config.runs("dedup"):
            raise TamisError(
                f"{state.path.parent} was made {'with' if earlier.runs('dedup') else 'without'} the dedup stage. "
                f"Run with --stages {','.join(earlier.stages)}, or use another state folder."
            )
        is_slow = not has_records and state.path.stat().st_size > _QUICKLY_READ
        self.progress(
            "Building the state's snapshot, once: later runs start from it" if is_slow else "Loading the state"
        )
        entries = state.entries(without=RECORD if has_records else None)
        self.learner.restore((dict(entries) if self.ledger is None else self.ledger.restore(entries)).items())
        if self.ledger is not None:
            self.ledger.activate(self.learner.models)
