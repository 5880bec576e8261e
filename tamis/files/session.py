"""The engines of one run, and what they carry over from earlier runs through a state folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import orjson

from tamis.arrays import Array
from tamis.config import Config
from tamis.epochs import Learner
from tamis.errors import TamisError
from tamis.files.changed import TAG, Changed, digests
from tamis.files.inputs.intake import Intake
from tamis.files.state import STATE_FILE, JournalFile
from tamis.formats import Format
from tamis.ledger import Ledger
from tamis.records.decisions import Decision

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
        self, config: Config, state: JournalFile | None, progress: Progress = silently, again: bool = False
    ) -> None:
        """`again` says that the last run is done once more, with further decisions."""
        self.config = config
        self.progress = progress
        self.past = Past.of(state)
        self.learner = Learner(config)
        self.ledger = Ledger(config) if config.runs("dedup") else None
        self.warnings: list[str] = []
        self._state = state
        if state is not None and self.past.config is not None:
            self._restore(state, self.past.config)
        self._before: tuple[Changed, Array] | None = None
        if state is not None and self.ledger is not None:
            self._before = Changed.resumed(state.tags.get(TAG), self.ledger, again), digests(self.ledger)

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
        if self._state is not None:
            self.progress("Saving the state")
            journal = dict(self.learner.journal())
            journal.update(self.ledger.journal() if self.ledger is not None else ())
            tags = self.past.after(intake, format).tags()
            self._state.apply(journal, tags | (self.changed.tag() if self.changed else {}))

    def reported(self) -> None:
        """Note that the list of changed entities has reached its reader."""
        if self._state is not None and self.changed:
            self._state.apply({}, replace(self.changed, is_reported=True).tag())

    def _restore(self, state: JournalFile, earlier: Config) -> None:
        if earlier.runs("dedup") != self.config.runs("dedup"):
            raise TamisError(
                f"{state.path.parent} was made {'with' if earlier.runs('dedup') else 'without'} the dedup stage. "
                f"Run with --stages {','.join(earlier.stages)}, or use another state folder."
            )
        self.progress("Loading the state")
        entries = list(state.entries())
        self.learner.restore(entries)
        if self.ledger is not None:
            self.ledger.restore(entries)
