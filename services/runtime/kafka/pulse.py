"""Whether the broker answers. An idle worker would not otherwise notice that it has gone."""

import asyncio
import time
from contextlib import suppress

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from ..pipeline import Pipeline
from .consuming import PartitionReader

_SECONDS = 2


class Pulse:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._heard_at = time.monotonic()

    @property
    def silence(self) -> float:
        """Seconds since the last answer."""
        return time.monotonic() - self._heard_at

    async def run(self) -> None:
        """Ask until cancelled."""
        while True:
            with suppress(KafkaError, OSError):
                async with PartitionReader(self._pipeline.connection) as reader:
                    while True:
                        await asyncio.wait_for(reader.ends([TopicPartition(self._pipeline.layout, 0)]), 2 * _SECONDS)
                        self._heard_at = time.monotonic()
                        await asyncio.sleep(_SECONDS)
            await asyncio.sleep(1)
