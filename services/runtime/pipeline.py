"""A pipeline: its configuration, the names that follow from it, and its topics as the broker has them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tamis.config import Config
from tamis.stages.protocol import Topic

from .kafka.connection import Connection, connection


@dataclass(frozen=True)
class TopicFacts:
    """A topic as it was found. Its id changes if it is deleted and made again."""

    id: str
    partitions: int
    settings: Mapping[str, str]
    configured: bool
    """Whether it has settings of its own, as a topic that the broker made on first use has not."""


@dataclass(frozen=True)
class Pipeline:
    """`found` is empty until `topics.prepare` has looked."""

    config: Config
    found: Mapping[str, TopicFacts] = field(default_factory=dict)

    @cached_property
    def connection(self) -> Connection:
        return connection(self.config.kafka)

    def named(self, suffix: str) -> str:
        """The name of a group, a transactional id or a topic of this pipeline's own."""
        return f"{self.config.kafka.pipeline}.{suffix}"

    def topic(self, role: Topic) -> str:
        """The name of the topic in a role. Of several inputs, the first."""
        if role is Topic.RECORDS:
            return self.inputs[0]
        return getattr(self.config.kafka.topics, role.name.lower(), None) or self.named(role)

    def resolve(self, role_or_name: str) -> str:
        if role_or_name == "reference":
            return self.config.reference or role_or_name
        return self.topic(Topic(role_or_name)) if role_or_name in list(Topic) else role_or_name

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.config.kafka.topics.records or (self.named(Topic.RECORDS),)

    @property
    def record_topics(self) -> tuple[str, ...]:
        """The inputs, and the reference if there is one."""
        return (*self.inputs, *filter(None, [self.config.reference]))

    @property
    def outputs(self) -> tuple[Topic, ...]:
        """The public topics that say what the state holds."""
        tables = (Topic.GOLDEN, Topic.MEMBERS) if self.config.kafka.tables else ()
        return Topic.CLEAN, Topic.ENTITIES, Topic.DUPLICATES, Topic.REVIEW, Topic.MODELS, *tables

    def changelog(self, stage: str) -> str:
        """Where a stage that has state keeps it, with its position."""
        return self.named(f"{stage}-changelog")

    @property
    def positions(self) -> str:
        """Where the stages without state keep their positions."""
        return self.named("positions")

    @property
    def layout(self) -> str:
        """Where the pipeline notes what must not change under it."""
        return self.named("layout")

    def partitions(self, topic: str) -> int:
        return self.found[topic].partitions

    @property
    def shards(self) -> int:
        return self.partitions(self.topic(Topic.MAPPED))
