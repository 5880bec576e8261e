"""An unreadable message as it goes to the dead-letter topic: as received, with Kafka Connect's error headers."""

from tamis.stages.protocol import Received, Topic, UnreadableError

from ..pipeline import Pipeline
from .producing import Outgoing, partition_of

PREFIX = "__connect.errors."
OMITTED = "tamis.omitted"
"""Marks a dead letter that only points to its message, which was too large to copy."""

_CAUSE_CHARACTERS = 1000
_FRAMING_BYTES = 200
_HEADER_FRAMING_BYTES = 10


def dead_letter(pipeline: Pipeline, stage: str, message: Received, error: UnreadableError) -> Outgoing:
    topic = pipeline.topic(Topic.DEAD_LETTER)
    facts = {
        "topic": message.name,
        "partition": message.partition,
        "offset": message.offset,
        "stage": stage,
        "exception.class.name": type(error).__name__,
        "exception.message": str(error)[:_CAUSE_CHARACTERS],
    }
    cause = [(PREFIX + name, str(value).encode(errors="replace")) for name, value in facts.items()]
    partition = partition_of(message.key, pipeline.partitions(topic))
    letter = Outgoing(topic, partition, message.key, message.value, [*message.headers, *cause])
    if _size(letter) > int(pipeline.found[topic].settings["max.message.bytes"]):
        return Outgoing(topic, partition, None, None, [*cause, (OMITTED, b"true")])
    return letter


def _size(message: Outgoing) -> int:
    headers = sum(len(name.encode()) + len(value or b"") + _HEADER_FRAMING_BYTES for name, value in message.headers)
    return _FRAMING_BYTES + len(message.key or b"") + len(message.value or b"") + headers
