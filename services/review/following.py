"""The open reviews, the answers, the models and the number of dead letters, as their topics have them."""

import asyncio
import logging
from contextlib import suppress

import orjson
from aiokafka import ConsumerRecord, TopicPartition

from tamis import nested
from tamis.errors import TamisError
from tamis.records.decisions import Decision
from tamis.stages.protocol import Topic
from tamis.web.answers import Answers, subject_of, subjects

from ..runtime.kafka.consuming import Offsets, PartitionReader
from ..runtime.pipeline import Pipeline

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2
_EAGER_SECONDS, _WAIT_SECONDS = 0.2, 5
_UNDER_WAY_SECONDS = 30
"""A review that is published again this soon after an answer crossed it on the way. Any later, it is asked anew."""
_FOLLOWED = (Topic.REVIEW, Topic.DECISIONS, Topic.MODELS, Topic.DEAD_LETTER)


class Follower:
    """Every worker reads the topics whole, so it needs no group and keeps no state of its own."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._roles = {pipeline.topic(role): role for role in _FOLLOWED}
        self._progress = asyncio.Condition()
        self._forget()

    def _forget(self) -> None:
        self.reviews: dict[str, bytes] = {}
        self.priorities: dict[str, float] = {}
        """Of the reviews that no answer has settled, whether or not the answer has been applied yet."""
        self.answers = Answers()
        self.model_parts: dict[str, bytes] = {}
        self.dead_letters = 0
        self.caught_up = False
        self._asked: dict[str, tuple[str, float]] = {}
        """By subject, a review's id and when it was published."""
        self._read_to: dict[TopicPartition, int] = {}

    async def reach(self, ends: Offsets) -> None:
        """Wait until these have been read."""
        async with self._progress:
            await self._progress.wait_for(lambda: all(self._read_to.get(part, 0) >= end for part, end in ends.items()))

    async def run(self) -> None:
        """Follow until cancelled, starting over after any failure."""
        while True:
            try:
                await self._follow()
            except Exception as error:
                log.warning("Reading the reviews failed with %s. Starting over.", type(error).__name__)
            self._forget()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _follow(self) -> None:
        partitions = [TopicPartition(name, n) for name in self._roles for n in range(self._pipeline.partitions(name))]
        async with PartitionReader(self._pipeline.connection) as reader:
            reader.assign(dict.fromkeys(partitions))
            ends = await reader.ends()
            while True:
                self.caught_up = self.caught_up or await reader.reached(ends)
                for message in await reader.read(_WAIT_SECONDS if self.caught_up else _EAGER_SECONDS):
                    self._take(message)
                    self._read_to[TopicPartition(message.topic, message.partition)] = message.offset + 1
                async with self._progress:
                    self._progress.notify_all()

    def _take(self, message: ConsumerRecord) -> None:
        key, role = (message.key or b"").decode(errors="replace"), self._roles[message.topic]
        if role is Topic.REVIEW:
            self._take_review(key, message)
        elif role is Topic.DECISIONS:
            with suppress(TamisError):  # The router sends it to the dead letters.
                decision = Decision.parse(nested.loads(message.value or b""))
                decision.check(self._pipeline.config)
                self.answers.take(decision, message.timestamp / 1000)
                for subject in subjects(decision):
                    self._weigh(subject)
        elif role is Topic.DEAD_LETTER:
            self.dead_letters += 1
        elif message.value is None:
            self.model_parts.pop(key, None)
        else:
            self.model_parts[key] = message.value

    def _take_review(self, review_id: str, message: ConsumerRecord) -> None:
        for held, key in (
            (self.reviews, review_id),
            (self.priorities, review_id),
            (self._asked, subject_of(review_id)),
        ):
            held.pop(key, None)
        if message.value is not None:
            self.reviews[review_id] = message.value
            self._asked[subject_of(review_id)] = review_id, message.timestamp / 1000
            try:
                self._weigh(subject_of(review_id))
            except (ValueError, KeyError, TypeError):
                log.warning("%s[%d] holds no review at offset %d.", message.topic, message.partition, message.offset)
                del self.reviews[review_id], self._asked[subject_of(review_id)]

    def _weigh(self, subject: str) -> None:
        if subject not in self._asked:
            return
        (review_id, asked_at), answer = self._asked[subject], self.answers.get(subject)
        review = orjson.loads(self.reviews[review_id])
        self.priorities[review_id] = float(review["priority"])
        if answer and answer.at > asked_at - _UNDER_WAY_SECONDS and answer.settles(review):
            del self.priorities[review_id]
