"""The engines of one run, and what they carry over from earlier runs through a state folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import orjson

from tamis.config import Config
from tamis.epochs import Learner
from tamis.errors import TamisError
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
        columns, digests = (*self.columns, *intake.layout.columns), (*self.digests, *counted)
        return Past(intake.config, format, tuple(dict.fromkeys(columns)), intake.named, tuple(dict.fromkeys(digests)))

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
    def __init__(self, config: Config, state: JournalFile | None, progress: Progress = silently) -> None:
        self.config = config
        self.progress = progress
        self.past = Past.of(state)
        self.learner = Learner(config)
        self.ledger = Ledger(config) if config.runs("dedup") else None
        self.warnings: list[str] = []
        self._state = state
        if state is not None and self.past.config is not None:
            self._restore(state, self.past.config)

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
            self._state.apply(journal, self.past.after(intake, format).tags())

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
