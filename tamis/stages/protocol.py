"""What a stage is to whoever runs it: messages in, effects out. A stage touches no socket, file or clock."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol, runtime_checkable

from tamis.journal import Entry
from tamis.nested import Json

Headers = Sequence[tuple[str, bytes]]


class Topic(StrEnum):
    """A topic's role. Its name on the broker is a setting."""

    RECORDS = "records"
    DECISIONS = "decisions"
    MAPPED = "mapped"
    SUMMARIES = "summaries"
    MODELS = "models"
    CLEAN = "clean"
    ENTITIES = "entities"
    DUPLICATES = "duplicates"
    REVIEW = "review"
    DEAD_LETTER = "dead-letter"
    GOLDEN = "golden"
    MEMBERS = "members"


class Received(NamedTuple):
    """A message as it was read."""

    topic: Topic
    key: bytes | None
    value: bytes | None
    name: str = ""
    """The topic's name on the broker: several may play the role of `records`."""
    partition: int = 0
    offset: int = 0
    timestamp: float = 0.0
    headers: Headers = ()


class Sent(NamedTuple):
    """A message to write. Without a partition it goes where its key hashes to."""

    topic: Topic
    key: bytes | None
    value: bytes | None
    partition: int | None = None
    headers: Headers = ()


class Decoded(NamedTuple):
    """What a message on an input topic says about one record."""

    key: str | None
    record: Json | None
    """None deletes the record."""
    source: str | None = None
    unchanged: Sequence[str] = ()
    """Fields that keep their stored value."""
    is_row: bool = False
    """It may update a table's row, so any other record that came under its key is an earlier state of that row."""
    other_key: str | None = None
    """Where a row's key has changed: of a deletion the new key, and of a record the old one."""


class UnreadableError(Exception):
    """This message can never be read, so it goes to the dead-letter topic. The text holds none of its content."""


Decoder = Callable[[Received], Decoded | None]
"""Reads an input message; None means that it is about no record. Raises `UnreadableError`."""


@dataclass
class Effects:
    """Everything one step did. It is committed with the input's offsets, whole or not at all."""

    messages: list[Sent] = field(default_factory=list)
    journal: dict[str, bytes | None] = field(default_factory=dict)
    """Changes of state: the latest value under each key is the whole state, and None removes a key."""
    dead: list[tuple[Received, UnreadableError]] = field(default_factory=list)
    hold: bool = False
    """The input so far lives only in memory: commit nothing yet, so that a crash reads it again."""
    busy: bool = False
    """Work is waiting, such as the rest of a rescan: step again at once, with or without input."""
    counts: dict[tuple[str, str], int] = field(default_factory=dict)
    """Increments for counters, by name and label."""
    samples: dict[str, Sequence[float]] = field(default_factory=dict)
    """Observations for histograms, by name."""
    warnings: list[str] = field(default_factory=list)
    """For the log. They locate records, and never quote them."""

    def then(self, later: "Effects") -> "Effects":
        """Take in the effects of a later step, to be committed as one."""
        self.messages += later.messages
        self.journal |= later.journal
        self.dead += later.dead
        self.warnings += later.warnings
        for name, amount in later.counts.items():
            self.counts[name] = self.counts.get(name, 0) + amount
        for histogram, values in later.samples.items():
            self.samples[histogram] = [*self.samples.get(histogram, ()), *values]
        self.hold, self.busy = later.hold, later.busy
        return self


class Stage(Protocol):
    """The owner of one input partition and of the state that follows from it."""

    def restore(self, journal: Iterable[Entry]) -> None:
        """Replay the journal, in which the last entry under a key counts. Called once, before the first step."""

    def step(self, messages: Sequence[Received], now: float, upkeep: bool = True) -> Effects:
        """Handle a batch. It is empty when time has passed with no input. Without `upkeep`, no rescan goes on."""

    def gauges(self) -> dict[str, float]:
        """Present levels, by name."""


@runtime_checkable
class Stored(Protocol):
    """A stage that keeps its state in a `Storage`, of which a snapshot spares it most of a restore."""

    def pack_up(self) -> None:
        """Make the storage hold all that has been committed, and nothing that has been deleted."""
