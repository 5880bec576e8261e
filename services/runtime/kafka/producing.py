"""Writing messages in whole batches, with or without a transaction."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import MessageSizeTooLargeError
from aiokafka.partitioner import murmur2
from aiokafka.producer.message_accumulator import BatchBuilder

from tamis.errors import TamisError
from tamis.stages.protocol import Headers

from .closing import close_producer
from .connection import Connection
from .consuming import Offsets

_BATCH_BYTES = 900_000
"""Within a broker's default limit of 1 MiB."""
_TRANSACTION_MS = 60_000
_RETRY_MS = 20
"""A transaction that begins right after another is often told to retry, so this is part of every latency."""


class Outgoing(NamedTuple):
    """A message with its place."""

    topic: str
    partition: int
    key: bytes | None
    value: bytes | None
    headers: Headers = ()


def partition_of(key: bytes | None, partitions: int) -> int:
    """Where Kafka's Java client puts a key.

    >>> partition_of(b"foobar", 12)
    6
    """
    if partitions == 1 or key is None:
        return 0
    return int(murmur2(key) & 0x7FFFFFFF) % partitions


class BatchProducer:
    """Entering with a transactional id fences whoever had that id, and settles the transaction they left open.

    After any error a writer is spent: leave it, and enter a new one.
    """

    def __init__(self, connection: Connection, transactional_id: str | None = None) -> None:
        self._producer = AIOKafkaProducer(
            **connection,
            client_id="tamis",
            enable_idempotence=True,
            transactional_id=transactional_id,
            transaction_timeout_ms=_TRANSACTION_MS,
            max_batch_size=_BATCH_BYTES,
            retry_backoff_ms=_RETRY_MS,
        )

    async def __aenter__(self) -> Self:
        try:
            await self._producer.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await close_producer(self._producer)

    async def commit(self, messages: Iterable[Outgoing]) -> Offsets:
        """Write all of the messages or none. Returns the offset after the last one in each partition."""
        async with asyncio.timeout(2 * _TRANSACTION_MS / 1000):
            await self._producer.begin_transaction()
            ends = await self.write(messages)  # aiokafka would commit even if a send had been rejected.
            await self._producer.commit_transaction()
        return ends

    async def write(self, messages: Iterable[Outgoing]) -> Offsets:
        """Return once the broker has every message."""
        batches = self._pack(messages)
        sends = [self._send(partition, batches[partition]) for partition in batches]
        return dict(zip(batches, await asyncio.gather(*sends), strict=True))

    def _pack(self, messages: Iterable[Outgoing]) -> dict[TopicPartition, list[BatchBuilder]]:
        now = int(time.time() * 1000)
        packed: dict[tuple[str, int], list[BatchBuilder]] = defaultdict(lambda: [self._producer.create_batch()])
        for topic, partition, key, value, headers in messages:
            batches = packed[topic, partition]
            while batches[-1].append(timestamp=now, key=key, value=value, headers=list(headers)) is None:
                batches.append(self._producer.create_batch())  # An empty batch takes a message of any size.
        return {TopicPartition(*place): batches for place, batches in packed.items()}

    async def _send(self, partition: TopicPartition, batches: list[BatchBuilder]) -> int:
        for batch in batches:
            try:
                receipt = await (await self._producer.send_batch(batch, partition.topic, partition=partition.partition))
            except MessageSizeTooLargeError as error:
                raise TamisError(
                    f"The topic {partition.topic} refused {batch.size():,} bytes. Raise its max.message.bytes."
                ) from error
        return int(receipt.offset + batch.record_count())
