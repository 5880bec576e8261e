"""One input partition, cut into batches of bounded size."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from operator import attrgetter

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import OffsetOutOfRangeError

from tamis.errors import TamisError
from tamis.stages.protocol import Received, Topic

from ..job import Job
from ..kafka.consuming import PartitionReader
from ..pipeline import Pipeline

log = logging.getLogger(__name__)

_AHEAD_SECONDS = 1
_MESSAGE_OVERHEAD = 64
"""Bytes counted for each message beside its value, so that tombstones fill a batch too."""


class Inbox:
    """It fetches only what the next batch lacks, so a slow stage makes lag and not memory."""

    def __init__(self, pipeline: Pipeline, job: Job, partition: TopicPartition, reader: PartitionReader) -> None:
        self._pipeline = pipeline
        self._job = job
        self._partition = partition
        self._reader = reader
        self._models = TopicPartition(pipeline.topic(Topic.MODELS), 0)
        self._waiting: deque[ConsumerRecord] = deque()
        self._waiting_bytes = 0
        self._patience: asyncio.Timeout | None = None
        self._new_models: list[Received] = []

    async def open(self, offset: int | None) -> None:
        """Start at a committed position. Without one, a public topic starts at its earliest message."""
        if offset is None and self._job.reads not in (Topic.RECORDS, Topic.DECISIONS):
            offset = 0
        offsets = {self._partition: offset}
        if self._job.follows_models:
            offsets[self._models] = await self._read_models()
        self._reader.assign(offsets)

    async def take(self, seconds: float) -> list[Received]:
        """The next batch, which is empty if nothing came in time."""
        if self._waiting_bytes < self._job.batch_bytes:
            await self._fetch(0 if self._waiting or self._new_models else seconds)
        batch, self._new_models = self._new_models, []
        enough = self._waiting_bytes - self._job.batch_bytes
        while self._waiting and self._waiting_bytes > enough:
            record = self._waiting.popleft()
            self._waiting_bytes -= record.serialized_value_size + _MESSAGE_OVERHEAD
            batch.append(_received(self._job.reads, record))
        return batch

    def interrupt(self) -> None:
        """Have a `take` that is waiting return now."""
        if self._patience and not self._patience.expired():
            self._patience.reschedule(0)

    async def position(self) -> int:
        """The offset of the first message not yet taken."""
        return self._waiting[0].offset if self._waiting else await self._reader.position(self._partition)

    @asynccontextmanager
    async def reading_ahead(self) -> AsyncIterator[None]:
        """Gather the next batch meanwhile. aiokafka fetches only once ahead, so a batch would be a whole step stale."""
        reading = asyncio.create_task(self._fill())
        try:
            yield
        finally:
            reading.cancel()
            await asyncio.wait([reading])
        if not reading.cancelled():
            reading.result()

    async def _fill(self) -> None:
        with suppress(OffsetOutOfRangeError):  # The next `take` meets it again, and is not cut short.
            while self._waiting_bytes < self._job.batch_bytes:
                self._queue(await self._reader.read(_AHEAD_SECONDS))

    async def _read_models(self) -> int:
        """Put the present model first in line, so that no record goes uncorrected after a restart."""
        latest: dict[bytes, ConsumerRecord] = {}
        self._reader.assign({self._models: None})
        async for records in self._reader.until(await self._reader.ends()):
            latest.update((record.key, record) for record in records)
        in_order = sorted(latest.values(), key=attrgetter("offset"))
        self._new_models = [_received(Topic.MODELS, record) for record in in_order if record.value is not None]
        return await self._reader.position(self._models)

    async def _fetch(self, seconds: float) -> None:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._patience:
                    try:
                        self._queue(await self._reader.read(seconds))
                    finally:
                        self._patience = None
        except OffsetOutOfRangeError as error:
            if self._partition not in error.args[0]:
                raise
            await self._pass_gap()

    def _queue(self, records: list[ConsumerRecord]) -> None:
        for record in records:
            if record.topic == self._partition.topic:
                self._waiting.append(record)
                self._waiting_bytes += record.serialized_value_size + _MESSAGE_OVERHEAD
            else:
                self._new_models.append(_received(Topic.MODELS, record))

    async def _pass_gap(self) -> None:
        position = await self._reader.position(self._partition)
        start = (await self._reader.starts())[self._partition]
        place = f"{self._partition.topic}, partition {self._partition.partition}"
        if position >= start:
            raise TamisError(
                f"{place} ends before offset {position}, which Tamis had reached: the broker has lost messages. "
                "Process the input again after `tamis reset`."
            )
        gap = f"Offsets {position} to {start - 1} of {place} expired before Tamis read them."
        if not self._pipeline.config.kafka.skip_expired:
            raise TamisError(
                f"{gap} Set kafka.skip_expired to go on without them, or process the input again after `tamis reset`."
            )
        log.warning("%s Going on without them.", gap)
        await self.open(start)


def _received(role: Topic, record: ConsumerRecord) -> Received:
    seconds = record.timestamp / 1000
    return Received(
        role, record.key, record.value, record.topic, record.partition, record.offset, seconds, record.headers
    )
