"""Reading committed messages from chosen partitions, outside any consumer group."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, Self

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.consumer.fetcher import PartitionRecords
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord

from .closing import close_consumer
from .connection import Connection

Offsets = Mapping[TopicPartition, int]

_FETCH_BYTES = 4 << 20
_READ_MESSAGES = 5000


def _contains_abort_marker(_: object, control_batch: Any) -> bool:
    marker = next(control_batch, None)
    return marker is not None and bool(ControlRecord.parse(marker.key) == ABORT_MARKER)


# Compaction can leave a transaction's marker as an empty batch. aiokafka 0.14 raises on that, for ever.
PartitionRecords._contains_abort_marker = _contains_abort_marker


class PartitionReader:
    """An offset that the partition no longer has raises `OffsetOutOfRangeError`: nothing is skipped in silence."""

    def __init__(self, connection: Connection, isolation: str = "read_committed") -> None:
        self._consumer = AIOKafkaConsumer(
            **connection,
            client_id="tamis",
            isolation_level=isolation,
            enable_auto_commit=False,
            auto_offset_reset="none",
            max_partition_fetch_bytes=_FETCH_BYTES,
        )
        self._from_start: list[TopicPartition] = []

    async def __aenter__(self) -> Self:
        try:
            await self._consumer.start()
        except BaseException:
            await close_consumer(self._consumer)
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await close_consumer(self._consumer)

    def assign(self, offsets: Mapping[TopicPartition, int | None]) -> None:
        """Read these partitions and no others, each from an offset or, given None, from its earliest."""
        self._consumer.assign(list(offsets))
        self._from_start = [partition for partition, offset in offsets.items() if offset is None]
        for partition, offset in offsets.items():
            self._consumer.seek(partition, offset or 0)
        if self._from_start:
            self._consumer.pause(*self._from_start)

    async def read(self, seconds: float) -> list[ConsumerRecord]:
        """The next messages, waiting at most so long for the first."""
        await self._find_starts()
        partitions = await self._consumer.getmany(timeout_ms=seconds * 1000, max_records=_READ_MESSAGES)
        return [record for records in partitions.values() for record in records]

    async def until(self, ends: Offsets) -> AsyncIterator[list[ConsumerRecord]]:
        """Every message before `ends`, and perhaps some after."""
        while not await self.reached(ends):
            yield await self.read(0.05)

    async def reached(self, ends: Offsets) -> bool:
        return all([await self.position(partition) >= end for partition, end in ends.items()])

    async def position(self, partition: TopicPartition) -> int:
        """The next offset to read."""
        await self._find_starts()
        return int(await self._consumer.position(partition))

    async def starts(self) -> Offsets:
        return dict(await self._consumer.beginning_offsets(list(self._consumer.assignment())))

    async def ends(self, partitions: Sequence[TopicPartition] = ()) -> Offsets:
        """Where these partitions, or the assigned ones, end now. What follows an open transaction does not count."""
        return dict(await self._consumer.end_offsets(list(partitions or self._consumer.assignment())))

    async def _find_starts(self) -> None:
        if self._from_start:
            starts = await self.starts()
            for partition in self._from_start:
                self._consumer.seek(partition, starts[partition])
            self._consumer.resume(*self._from_start)
            self._from_start = []
