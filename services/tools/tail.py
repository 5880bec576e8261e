"""A topic's committed messages as JSON Lines."""

import sys
from contextlib import suppress
from typing import Any

import orjson
from aiokafka import ConsumerRecord, TopicPartition

from ..runtime.kafka.connection import administering
from ..runtime.kafka.consuming import PartitionReader
from ..runtime.kafka.topics import existing
from ..runtime.pipeline import Pipeline


async def tail(pipeline: Pipeline, topic: str, follow: bool) -> None:
    with administering(pipeline.connection) as admin:
        count = existing(admin, [topic])[topic].partitions
    async with PartitionReader(pipeline.connection) as reader:
        reader.assign({TopicPartition(topic, number): None for number in range(count)})
        async for records in reader.until(await reader.ends()):
            _print(records)
        while follow:
            _print(await reader.read(1))


def _print(records: list[ConsumerRecord]) -> None:
    for record in records:
        line = {"key": _text(record.key), "value": _json(record.value)}
        if record.headers:
            line["headers"] = {name: _text(value) for name, value in record.headers}
        sys.stdout.buffer.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    sys.stdout.buffer.flush()


def _json(value: bytes | None) -> Any:
    """JSON as it was written, on one line. Anything else, as a dead letter may be, is shown as text."""
    if value is not None:
        with suppress(orjson.JSONDecodeError):
            orjson.loads(value)
            return orjson.Fragment(value.replace(b"\n", b" ").replace(b"\r", b" "))
    return _text(value)


def _text(value: bytes | None) -> str | None:
    return None if value is None else value.decode(errors="backslashreplace")
