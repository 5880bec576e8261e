"""The open reviews and the number of dead letters, as their topics have them."""

import asyncio
import logging

import orjson
from aiokafka import ConsumerRecord, TopicPartition

from tamis.stages.protocol import Topic

from ..runtime.kafka.consuming import PartitionReader
from ..runtime.pipeline import Pipeline

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2
_WAIT_SECONDS = 0.2


class Follower:
    """Every worker reads both topics whole, so it needs no group and keeps no state of its own."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._reviews_topic = pipeline.topic(Topic.REVIEW)
        self._forget()

    def _forget(self) -> None:
        self.reviews: dict[str, bytes] = {}
        self.priorities: dict[str, float] = {}
        self.dead_letters = 0
        self.caught_up = False

    async def run(self) -> None:
        """Follow until cancelled, starting over after any failure."""
        while True:
            try:
                await self._follow()
            except Exception as error:
                log.warning("Reading %s failed with %s. Starting over.", self._reviews_topic, type(error).__name__)
            self._forget()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _follow(self) -> None:
        topics = (self._reviews_topic, self._pipeline.topic(Topic.DEAD_LETTER))
        partitions = [TopicPartition(name, n) for name in topics for n in range(self._pipeline.partitions(name))]
        async with PartitionReader(self._pipeline.connection) as reader:
            reader.assign(dict.fromkeys(partitions))
            ends = await reader.ends()
            while True:
                self.caught_up = self.caught_up or await reader.reached(ends)
                for message in await reader.read(_WAIT_SECONDS):
                    self._take(message)

    def _take(self, message: ConsumerRecord) -> None:
        if message.topic != self._reviews_topic:
            self.dead_letters += 1
            return
        review_id = (message.key or b"").decode(errors="replace")
        if message.value is None:
            self.reviews.pop(review_id, None)
            self.priorities.pop(review_id, None)
            return
        try:
            self.priorities[review_id] = float(orjson.loads(message.value)["priority"])
        except (ValueError, KeyError, TypeError):
            log.warning("%s[%d] holds no review at offset %d.", message.topic, message.partition, message.offset)
        else:
            self.reviews[review_id] = message.value
