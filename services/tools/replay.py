"""Dead letters go back to the topics they came from, each of them once."""

from collections import Counter
from typing import NamedTuple

from aiokafka import ConsumerRecord, TopicPartition

from tamis.stages.protocol import Topic

from ..runtime.kafka.connection import administering
from ..runtime.kafka.consuming import PartitionReader
from ..runtime.kafka.dead_letters import OMITTED, PREFIX
from ..runtime.kafka.producing import BatchProducer, Outgoing
from ..runtime.kafka.topics import existing
from ..runtime.loop.changelog import Changelog
from ..runtime.pipeline import Pipeline


class Letter(NamedTuple):
    """A dead letter as the message it was."""

    message: Outgoing
    offset: int


async def replay(pipeline: Pipeline) -> Counter[str]:
    """Returns how many were `replayed`, `superseded` by a later message under their key, or `unusable`."""
    counts: Counter[str] = Counter()
    topic = pipeline.topic(Topic.DEAD_LETTER)
    with administering(pipeline.connection) as admin:
        needed = [topic, pipeline.positions, pipeline.topic(Topic.DECISIONS), *pipeline.record_topics]
        pipeline = Pipeline(pipeline.config, existing(admin, needed))
    async with (
        BatchProducer(pipeline.connection, pipeline.named("replay")) as writer,
        PartitionReader(pipeline.connection) as reader,
    ):
        for partition in (TopicPartition(topic, number) for number in range(pipeline.partitions(topic))):
            positions = Changelog(pipeline, partition)
            await positions.claim(writer)
            async for _ in positions.read(reader):
                pass
            start = positions.position
            reader.assign({partition: None})
            span = max(start or 0, (await reader.starts())[partition]), (await reader.ends())[partition]
            latest = await _latest_offsets(pipeline, reader, partition, span)
            reader.assign({partition: span[0]})
            async for records in reader.until({partition: span[1]}):
                if records := [record for record in records if record.offset < span[1]]:
                    messages = _replayable(pipeline, records, latest, counts)
                    await writer.commit([*messages, *positions.messages({}, records[-1].offset + 1)])
    return counts


def _replayable(
    pipeline: Pipeline, records: list[ConsumerRecord], latest: dict[tuple[str, bytes], int], counts: Counter[str]
) -> list[Outgoing]:
    messages = []
    for letter in (_opened(pipeline, record) for record in records):
        if letter is None:
            counts["unusable"] += 1
        elif latest.get((letter.message.topic, letter.message.key or b""), -1) > letter.offset:
            counts["superseded"] += 1
        else:
            counts["replayed"] += 1
            messages.append(letter.message)
    return messages


async def _latest_offsets(
    pipeline: Pipeline, reader: PartitionReader, dead: TopicPartition, span: tuple[int, int]
) -> dict[tuple[str, bytes], int]:
    """The last input offset of each dead record's key. An old message replayed after a newer one would undo it."""
    latest: dict[tuple[str, bytes], int] = {}
    firsts: dict[TopicPartition, int] = {}
    reader.assign({dead: span[0]})
    async for records in reader.until({dead: span[1]}):
        for message, offset in filter(None, (_opened(pipeline, record) for record in records)):
            if message.key and message.topic in pipeline.record_topics:
                latest[message.topic, message.key] = offset
                firsts.setdefault(TopicPartition(message.topic, message.partition), offset)
    for partition, first in firsts.items():
        reader.assign({partition: None})
        reader.assign({partition: max(first, (await reader.starts())[partition])})
        async for records in reader.until(await reader.ends()):
            latest |= {(each.topic, each.key): each.offset for each in records if (each.topic, each.key) in latest}
    return latest


def _opened(pipeline: Pipeline, record: ConsumerRecord) -> Letter | None:
    """None unless it holds a whole message from one of this pipeline's inputs."""
    headers = dict(record.headers)
    try:
        topic = headers[f"{PREFIX}topic"].decode()
        partition, offset = int(headers[f"{PREFIX}partition"]), int(headers[f"{PREFIX}offset"])
    except (KeyError, ValueError, TypeError, AttributeError):
        return None
    if OMITTED in headers or topic not in (*pipeline.record_topics, pipeline.topic(Topic.DECISIONS)):
        return None
    if not 0 <= partition < pipeline.partitions(topic):
        return None
    own = [(name, value) for name, value in record.headers if not name.startswith(PREFIX)]
    return Letter(Outgoing(topic, partition, record.key, record.value, own), offset)
