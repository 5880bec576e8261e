"""The review page's back end on Kafka."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest

import orjson
from aiokafka.errors import KafkaError

from tamis.errors import TamisError
from tamis.ledger import route
from tamis.nested import Json
from tamis.records.decisions import Decision
from tamis.stages.protocol import Topic
from tamis.web.backend import UnavailableError

from ..runtime.http.shards import Shards
from ..runtime.kafka.producing import BatchProducer, Outgoing
from ..runtime.pipeline import Pipeline
from .following import Follower

_WRITE_SECONDS = 10

_SUMMED = ("records", "entities", "corrected", "decisions", "lag")
_HIGHEST = ("largest_entity", "epoch", "rescanning")


class StreamBackend:
    """Questions come from the review topic, answers go to the decisions topic, and the shards answer queries."""

    unapplied = None

    def __init__(self, pipeline: Pipeline, shards: Shards, follower: Follower) -> None:
        self.name = pipeline.config.kafka.pipeline
        self._pipeline = pipeline
        self._shards = shards
        self._follower = follower

    @property
    def priorities(self) -> Mapping[str, float]:
        if not self._follower.caught_up:  # Until then, some of them are settled further on.
            raise UnavailableError("The open reviews are still being read from Kafka.")
        return self._follower.priorities

    async def review(self, review_id: str) -> Json | None:
        message = self._follower.reviews.get(review_id)
        return orjson.loads(message) if message else None

    async def decide(self, decisions: Sequence[Decision]) -> None:
        """All go to one partition, so that an undo never overtakes its decision."""
        for decision in decisions:
            decision.check(self._pipeline.config)
        topic = self._pipeline.topic(Topic.DECISIONS)
        messages = [Outgoing(topic, 0, None, orjson.dumps(decision.to_json())) for decision in decisions]
        try:
            # People decide seldom enough for a writer each time, which leaves none to mend after a failure.
            async with asyncio.timeout(_WRITE_SECONDS), BatchProducer(self._pipeline.connection) as writer:
                await writer.write(messages)
        except (KafkaError, TimeoutError) as error:
            raise UnavailableError(f"Kafka did not confirm it ({type(error).__name__}). Answer again.") from error

    async def apply(self) -> None:
        """On a stream, decisions take effect by themselves."""

    async def query(self, name: str, arguments: Json) -> Json:
        config, count = self._pipeline.config, self._pipeline.shards
        own = {"dead_letters": self._follower.dead_letters}
        if not config.runs("dedup"):
            if name == "overview":
                return own
            raise TamisError("This pipeline runs without the dedup stage, so it stores no records to look up.")
        shard = route(config, count, name, arguments)
        asked = range(count) if shard is None else [shard]
        answers = await asyncio.gather(*(self._shards.ask(shard, name, arguments) for shard in asked))
        if name == "overview":
            return _whole_overview(answers) | own
        if name == "search":
            best_first = chain.from_iterable(zip_longest(*(answer["entities"] for answer in answers)))
            return {"entities": [entity for entity in best_first if entity][: arguments["limit"]]}
        return answers[0]


def _whole_overview(shards: Sequence[Json]) -> Json:
    """Each shard learns its own thresholds, so those of several are left out."""
    if len(shards) == 1:
        return shards[0]
    return {
        **{name: sum(shard[name] for shard in shards) for name in _SUMMED},
        **{name: max(shard[name] for shard in shards) for name in _HIGHEST},
        "verdicts": sum((Counter(shard["verdicts"]) for shard in shards), Counter()),
    }
