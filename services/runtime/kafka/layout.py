"""What must not change under a pipeline: its topics, their partitions, and the settings that make a record's key.

Each fact is written to the layout topic when first seen, and the first message under a key holds for good, so
workers that start at once with different settings still agree on who is right.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import orjson
from aiokafka import TopicPartition

from tamis.errors import TamisError
from tamis.stages.protocol import Topic

from ..pipeline import Pipeline
from .consuming import PartitionReader
from .producing import BatchProducer, Outgoing

FORMAT = 1
_RESET = "process the input again after `tamis reset`"


async def check_layout(pipeline: Pipeline) -> None:
    """Refuse a pipeline that differs from what it was, before it reads or writes a record."""
    facts = _facts(pipeline)
    stored = await _stored(pipeline)
    _compare(facts, stored)
    if "seeding" in stored and "seeded" not in stored:
        raise TamisError("`tamis seed` has not finished. Wait for it, or run `tamis reset` and seed again.")
    if new := {key: fact for key, fact in facts.items() if key not in stored}:
        await _note(pipeline, new)
        _compare(facts, await _stored(pipeline))


@asynccontextmanager
async def unfinished(pipeline: Pipeline) -> AsyncIterator[None]:
    """No worker starts until this has ended well. A seed can be too large for one transaction."""
    await _note(pipeline, {"seeding": True})
    yield
    await _note(pipeline, {"seeded": True})


def partitions_changed(topic: str, before: object, now: object) -> TamisError:
    return TamisError(
        f"The topic {topic} had {before} partitions and now has {now}, so the messages of one key are no longer "
        f"in one order. To go on, {_RESET}."
    )


def _facts(pipeline: Pipeline) -> dict[str, object]:
    config = pipeline.config
    facts: dict[str, object] = {
        "format": FORMAT,
        "setting id": config.id,
        "setting source": config.source,
        "setting partition_by": config.partition_by,
        "setting reference": config.reference,
        "setting stages.dedup": config.runs("dedup"),
        "setting kafka.topics.records": "several topics" if len(pipeline.inputs) > 1 else pipeline.inputs[0],
    }
    facts |= {f"setting kafka.topics.{role}": pipeline.topic(role) for role in pipeline.outputs}
    for name, topic in pipeline.found.items():
        if name != pipeline.topic(Topic.DEAD_LETTER):
            facts |= {f"id {name}": topic.id, f"partitions {name}": topic.partitions}
    return facts


async def _note(pipeline: Pipeline, facts: dict[str, object]) -> None:
    async with BatchProducer(pipeline.connection) as writer:
        await writer.write(Outgoing(pipeline.layout, 0, key.encode(), orjson.dumps(facts[key])) for key in facts)


async def _stored(pipeline: Pipeline) -> dict[str, object]:
    stored: dict[str, object] = {}
    async with PartitionReader(pipeline.connection) as reader:
        reader.assign({TopicPartition(pipeline.layout, 0): None})
        async for records in reader.until(await reader.ends()):
            for record in records:
                stored.setdefault(record.key.decode(), orjson.loads(record.value))
    return stored


def _compare(facts: dict[str, object], stored: dict[str, object]) -> None:
    for key, now in facts.items():
        before = stored.get(key, now)
        if before == now:
            continue
        kind, _, name = key.partition(" ")
        if kind == "format":
            raise TamisError(f"This pipeline was written by a newer Tamis (format {before}). Upgrade Tamis to run it.")
        if kind == "partitions":
            raise partitions_changed(name, before, now)
        if kind == "id":
            raise TamisError(f"The topic {name} was deleted and made again under this pipeline. To go on, {_RESET}.")
        raise TamisError(
            f"This pipeline was started with {name} = {_shown(before)}, but now it is {_shown(now)}. "
            f"Go back to that, or choose another --pipeline, or {_RESET}."
        )


def _shown(value: object) -> str:
    return "unset" if value is None else orjson.dumps(value).decode()
