"""Make a pipeline forget everything but its input and its decisions, so that it processes them again."""

import time
from collections.abc import Collection

from aiokafka import TopicPartition
from kafka.admin import KafkaAdminClient

from tamis.errors import TamisError
from tamis.stages.protocol import Topic

from ..runtime.kafka.connection import administering
from ..runtime.kafka.consuming import PartitionReader
from ..runtime.kafka.producing import BatchProducer, Outgoing
from ..runtime.kafka.topics import describe
from ..runtime.pipeline import Pipeline

_STAGES = ("mapper", "router", "reducer", "dedup")
_GONE_SECONDS = 60


async def reset(pipeline: Pipeline) -> int:
    """Returns how many keys were withdrawn from the output topics.

    The layout goes last, so a pipeline whose reset was cut short refuses to start until it is run again.
    """
    state = [pipeline.changelog("dedup"), pipeline.changelog("reducer"), pipeline.positions]
    with administering(pipeline.connection) as admin:
        refuse_if_running(admin, pipeline, "tamis reset")
        _delete(admin, [*state, pipeline.topic(Topic.MAPPED), pipeline.topic(Topic.SUMMARIES)])
        withdrawn = 0
        for name, facts in describe(admin, [pipeline.topic(role) for role in pipeline.outputs]).items():
            for number in range(facts.partitions):
                withdrawn += await _withdraw(pipeline, TopicPartition(name, number))
        _delete(admin, [pipeline.named(Topic.DEAD_LETTER)])  # One that has another name may be shared.
        _delete(admin, [pipeline.layout])
    return withdrawn


def refuse_if_running(admin: KafkaAdminClient, pipeline: Pipeline, command: str) -> None:
    groups = {group["group_id"] for group in admin.list_groups()} & {pipeline.named(stage) for stage in _STAGES}
    running = [name for name, group in admin.describe_groups(sorted(groups)).items() if group["members"]]
    if running:
        raise TamisError(f"Workers of {', '.join(sorted(running))} are running. Stop them before `{command}`.")


async def _withdraw(pipeline: Pipeline, partition: TopicPartition) -> int:
    """Write a tombstone for every key that may be live. The topic stays, with its settings and its consumers."""
    async with PartitionReader(pipeline.connection, "read_uncommitted") as reader:
        reader.assign({partition: None})
        ends = await reader.ends()  # A killed worker's open transaction must time out before this is reached.
    live: dict[bytes, bool] = {}
    async with PartitionReader(pipeline.connection) as reader:
        reader.assign({partition: None})
        async for records in reader.until(ends):
            live.update((record.key, record.value is not None) for record in records if record.key is not None)
    keys = [key for key, is_live in live.items() if is_live]
    async with BatchProducer(pipeline.connection) as writer:
        await writer.write(Outgoing(partition.topic, partition.partition, key, None) for key in keys)
    return len(keys)


def _delete(admin: KafkaAdminClient, names: Collection[str]) -> None:
    if existing := list(describe(admin, names)):
        admin.delete_topics(existing)
    deadline = time.monotonic() + _GONE_SECONDS
    while left := set(existing) & set(admin.list_topics()):
        if time.monotonic() > deadline:
            raise TamisError(f"{', '.join(sorted(left))} came back after deletion. Stop the clients that ask for it.")
        time.sleep(0.1)
