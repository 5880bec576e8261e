"""A stage's journal and input position, kept in a compacted topic and cached in a snapshot.

The position is not the consumer group's offset, which Kafka lets expire and cannot tie to the state.
"""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from aiokafka import TopicPartition

from ..kafka.consuming import Offsets, PartitionReader
from ..kafka.producing import BatchProducer, Outgoing
from ..pipeline import Pipeline
from .snapshot import Mark, Snapshot, snapshot_path

Journal = Mapping[str, bytes | None]

_OURS = "~"
"""Begins the keys that are the runtime's and no stage's."""
_SAVE_SECONDS = 1


class Changelog:
    """`open`, `entries`, `save` and `close` use the disk, so they belong on the task's thread."""

    def __init__(
        self, pipeline: Pipeline, source: TopicPartition, stage: str | None = None, folder: Path | None = None
    ) -> None:
        """`stage` names a stage that has state. Without it, only a position in `source` is kept."""
        if stage:
            self._partition = TopicPartition(pipeline.changelog(stage), source.partition)
        else:
            self._partition = TopicPartition(pipeline.positions, 0)
        path = snapshot_path(folder, *self._partition) if folder and stage else None
        self._snapshot = Snapshot(path, pipeline.found[self._partition.topic])
        self._position_key = f"{_OURS}position {source.topic} {source.partition}"
        self._unsaved: dict[str, bytes | None] = {}
        self._saved_at = 0.0
        self._mark: Mark | None = None

    async def claim(self, writer: BatchProducer) -> int:
        """Commit a message and return the offset after it. Whatever a former owner committed comes before."""
        topic, partition = self._partition
        ends = await writer.commit([Outgoing(topic, partition, f"{_OURS}claim".encode(), None)])
        return ends[self._partition]

    def open(self, end: int) -> Mark | None:
        return self._snapshot.open(end)

    async def read(self, reader: PartitionReader, snapshot: Mark | None, end: int) -> int | None:
        """Read what the snapshot lacks. Returns the input's committed position, if it has one."""
        position = snapshot.input_offset if snapshot else None
        unsaved: dict[str, bytes | None] = {}
        reader.assign({self._partition: snapshot.changelog_offset if snapshot else None})
        async for records in reader.until({self._partition: end}):
            unsaved.update((record.key.decode(), record.value) for record in records if record.offset < end)
        if stored := unsaved.get(self._position_key):
            position = int(stored)
        self._unsaved = {key: value for key, value in unsaved.items() if not key.startswith(_OURS)}
        self._mark = Mark(end, position)
        return position

    def entries(self) -> Iterator[tuple[str, bytes]]:
        """The latest value of every journal key, as `read` left them."""
        yield from (entry for entry in self._snapshot.entries() if entry[0] not in self._unsaved)
        yield from ((key, value) for key, value in self._unsaved.items() if value is not None)

    def messages(self, journal: Journal, position: int) -> Iterator[Outgoing]:
        """What a transaction must write to store these changes."""
        topic, partition = self._partition
        for key, value in journal.items():
            yield Outgoing(topic, partition, key.encode(), value)
        yield Outgoing(topic, partition, self._position_key.encode(), b"%d" % position)

    def committed(self, journal: Journal, position: int, ends: Offsets) -> None:
        self._unsaved.update(journal)
        self._mark = Mark(ends[self._partition], position)

    @property
    def save_is_due(self) -> bool:
        return self._mark is not None and time.monotonic() - self._saved_at > _SAVE_SECONDS

    def save(self) -> None:
        """Bring the snapshot up to the last commit."""
        if self._mark is not None:
            self._snapshot.save(self._unsaved, self._mark)
        self._unsaved, self._mark, self._saved_at = {}, None, time.monotonic()

    def close(self) -> None:
        self.save()
        self._snapshot.close()
