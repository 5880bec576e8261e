"""Turn an input message into a record with an identity, or say why it cannot be one."""

from collections.abc import Mapping, Sequence
from operator import countOf
from typing import Any, NamedTuple

import orjson

from tamis import nested
from tamis.config import Config
from tamis.errors import TamisError
from tamis.stages.decisions import Decision
from tamis.stages.protocol import Decoded, Json, Received, UnreadableError
from tamis.stages.records import is_plain, key_of
from tamis.stages.wire import MAX_KEY, MAX_RECORD

NOT_DUPLICATE_OF = "_not_duplicate_of"
"""The one reserved field: the keys of the records that this one is known not to be."""

_MAX_OVERRULED = 100
_MAX_PADDED = 4 * MAX_RECORD  # Indented or escaped JSON is longer than the compact form that counts.
_TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD // 1024} KiB"


class Arrival(NamedTuple):
    """A record, new or updated."""

    key: str
    id: str
    source: str | None
    partition: str | None
    origin: str
    """What a tombstone must name to delete it."""
    timestamp: float
    unchanged: Sequence[str]
    document: str


class Tombstone(NamedTuple):
    origin: str


def decode_json(message: Received) -> Decoded:
    """Read a message whose value is a JSON object, or null."""
    key = None if message.key is None else message.key.decode(errors="backslashreplace")
    if message.value is None or message.value == b"null":
        return Decoded(key, None)
    if len(message.value) > _MAX_PADDED:
        raise UnreadableError(_TOO_LARGE)
    try:
        return Decoded(key, _quickly(message.value) or nested.loads(message.value))
    except TamisError as error:
        raise UnreadableError(str(error)) from None


def _quickly(text: bytes) -> Json | None:
    """A plain record, read by the quick parser. Counting its quotes shows that no repeated name was dropped."""
    try:
        record = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    if not isinstance(record, dict) or not is_plain(record):
        return None
    return record if text.count(b'"') == 4 * len(record) - 2 * countOf(record.values(), None) else None


def admit(record: Json) -> tuple[str, dict[str, str]]:
    """A record's compact JSON and its fields, provided that it is within the limits."""
    fields = record if is_plain(record) and len(record) <= nested.MAX_FIELDS else nested.flatten(record)
    try:
        document = nested.dumps(record)
    except TypeError:
        raise TamisError("the record holds a value that JSON cannot express") from None
    if len(document) > MAX_RECORD or (fields is not record and sum(map(len, fields)) > MAX_RECORD):
        raise TamisError(_TOO_LARGE)
    return document.decode(), fields


def label(fields: Mapping[str, str], name: str | None) -> str | None:
    """The value of an identifying field: None where no field is named, and empty where a record lacks it."""
    return (fields.get(name) or "").strip() if name else None


def tombstone(decoded: Decoded) -> Tombstone:
    if not decoded.key:
        raise UnreadableError("a null value deletes by message key, and this message has no key")
    if len(decoded.key) > MAX_KEY:
        raise UnreadableError(f"the message key is longer than the limit of {MAX_KEY:,} characters")
    return Tombstone(key_of(decoded.key, decoded.source))


def arrival(message: Received, decoded: Decoded, config: Config) -> tuple[Arrival, dict[str, str], list[Decision]]:
    """A record with its fields, and the decisions that came with it."""
    try:
        return _arrival(message, decoded, config)
    except TamisError as error:
        raise UnreadableError(str(error)) from None


def _arrival(message: Received, decoded: Decoded, config: Config) -> tuple[Arrival, dict[str, str], list[Decision]]:
    record, overruled = decoded.record or {}, None
    if NOT_DUPLICATE_OF in record:
        record = dict(record)
        overruled = record.pop(NOT_DUPLICATE_OF)
    document, fields = admit(record)
    if config.id:
        id = label(fields, config.id)
        if not id:
            raise TamisError(f'the record has no value in its id field, "{config.id}"')
    else:
        id = decoded.key or label(fields, "id") or f"{message.partition}-{message.offset}"
    source = label(fields, config.source) or decoded.source or ("" if config.source else None)
    partition = label(fields, config.partition_by)
    key, origin = key_of(id, source, partition), key_of(decoded.key or id, decoded.source)
    if max(len(key), len(origin)) > MAX_KEY:
        raise TamisError(f"the record's key is longer than the limit of {MAX_KEY:,} characters")
    found = Arrival(key, id, source, partition, origin, message.timestamp, tuple(decoded.unchanged), document)
    return found, fields, [] if overruled is None else _kept_apart(key, overruled, config)


def _kept_apart(key: str, others: Any, config: Config) -> list[Decision]:
    others = others if isinstance(others, list) else [others]
    if len(others) > _MAX_OVERRULED or not all(type(other) in (str, int) for other in others):
        raise TamisError(f'expected "{NOT_DUPLICATE_OF}" to be a record key, or a list of up to {_MAX_OVERRULED}')
    answer = {"kind": "duplicate", "decision": "no", "record": key, "why": "published as not a duplicate"}
    decisions = [Decision.parse(answer | {"candidate": other}) for other in others if str(other) not in ("", key)]
    for decision in decisions:
        decision.check(config)
    return decisions
