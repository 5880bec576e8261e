"""Turn an input message into a record with an identity, or say why it cannot be one."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import countOf
from typing import Any, NamedTuple

import orjson
import polars as pl

from tamis import nested
from tamis.config import Config
from tamis.errors import TamisError
from tamis.nested import Json
from tamis.records.decisions import Decision
from tamis.records.deleting import is_deleted
from tamis.records.identity import for_reference, identify, identity_fields
from tamis.records.limits import TOO_LARGE, admit
from tamis.records.overruling import NOT_DUPLICATE_OF, kept_apart
from tamis.stages.protocol import Decoded, Effects, Received, UnreadableError
from tamis.store.batch import REFERENCE, key_of
from tamis.store.documents import is_plain, tabulated
from tamis.wire import MAX_KEY, MAX_RECORD

_MAX_PADDED = 4 * MAX_RECORD  # Indented or escaped JSON is longer than the compact form that counts.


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
    formerly: str | None
    """Its origin before its row's key changed."""
    place: tuple[str, int, int]
    """The topic, partition and offset of its message."""
    document: str


class Tombstone(NamedTuple):
    origin: str
    heir: str | None = None
    """The origin under which the same row goes on."""


class Deletion(NamedTuple):
    """A record that says of itself that it is deleted."""

    key: str


class Succession(NamedTuple):
    """Of the records that came under a message key, only this one stands."""

    origin: str
    key: str


Input = Arrival | Tombstone | Deletion | Succession | Decision


def decode_json(message: Received) -> Decoded:
    """Read a message whose value is a JSON object, or null."""
    key = None if message.key is None else message.key.decode(errors="backslashreplace")
    if message.value is None or message.value == b"null":
        return Decoded(key, None)
    if len(message.value) > _MAX_PADDED:
        raise UnreadableError(TOO_LARGE)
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


def tombstone(decoded: Decoded) -> Tombstone:
    if not decoded.key:
        raise UnreadableError("a null value deletes by message key, and this message has no key")
    if len(decoded.key) > MAX_KEY:
        raise UnreadableError(f"the message key is longer than the limit of {MAX_KEY:,} characters")
    return Tombstone(key_of(decoded.key, decoded.source), _other_origin(decoded))


def _other_origin(decoded: Decoded) -> str | None:
    return key_of(decoded.other_key[:MAX_KEY], decoded.source) if decoded.other_key else None


class Admitted(NamedTuple):
    """A record that is within the limits, and has no identity yet."""

    message: Received
    decoded: Decoded
    document: str
    fields: dict[str, str]
    overruled: Any


def admitted(message: Received, decoded: Decoded) -> Admitted:
    record, overruled = decoded.record or {}, None
    if NOT_DUPLICATE_OF in record:
        record = dict(record)
        overruled = record.pop(NOT_DUPLICATE_OF)
    try:
        return Admitted(message, decoded, *admit(record), overruled)
    except TamisError as error:
        raise UnreadableError(str(error)) from None


def arrivals(records: Sequence[Admitted], config: Config) -> Iterator[list[Input] | UnreadableError]:
    """For each record, the decisions that came with it and then the record itself; or why it is refused.

    The decisions go first, so that no step of the shard sees the record without them.
    """
    for (is_listed, has_id), run in groupby(records, partial(_way_of_naming, config.id)):
        yield from _identified(list(run), for_reference(config, [config.id or ""] * has_id) if is_listed else config)


def _way_of_naming(id: str | None, record: Admitted) -> tuple[bool, bool]:
    is_listed = record.decoded.source == REFERENCE
    return is_listed, is_listed and id in record.fields


def _identified(records: Sequence[Admitted], config: Config) -> Iterator[list[Input] | UnreadableError]:
    inputs = [record.decoded.source or None for record in records]
    identities = identify(
        tabulated([record.fields for record in records], sorted(identity_fields(config)), complete=True),
        config,
        places=lambda: pl.Series([f"{record.message.partition}-{record.message.offset}" for record in records]),
        blank_id="refused",
        message_keys=pl.Series([record.decoded.key or None for record in records], dtype=pl.String),
        inputs=pl.Series(inputs, dtype=pl.String) if any(inputs) else None,
    )
    parts = ([None] * len(records) if part is None else part.to_list() for part in identities)
    for record, id, source, partition in zip(records, *parts, strict=True):
        try:
            yield _arrived(record, id, source, partition, config)
        except TamisError as error:
            yield UnreadableError(str(error))


def _arrived(
    record: Admitted, id: str | None, source: str | None, partition: str | None, config: Config
) -> list[Input]:
    if id is None:
        raise TamisError(f'the record has no value in its id field, "{config.id}"')
    message, decoded, document, fields, overruled = record
    key, origin = key_of(id, source, partition), key_of(decoded.key or id, decoded.source)
    if max(len(key), len(origin)) > MAX_KEY:
        raise TamisError(f"the record's key is longer than the limit of {MAX_KEY:,} characters")
    if config.reference and decoded.source != REFERENCE and f":{REFERENCE}:" in f":{key}":
        raise TamisError(f'the record\'s key has "{REFERENCE}:" in it, which names the reference')
    if config.deleted and is_deleted(fields.get(config.deleted), config.deleted):
        return [Deletion(key)]
    decisions = [] if overruled is None else kept_apart(key, overruled, why="published as not a duplicate")
    for decision in decisions:
        decision.check(config)
    facts = (
        message.timestamp,
        tuple(decoded.unchanged),
        _other_origin(decoded),
        (message.name, message.partition, message.offset),
    )
    may_have_moved = decoded.is_row and decoded.key and (config.partition_by or config.source or id != decoded.key)
    return [
        *decisions,
        Arrival(key, id, source, partition, origin, *facts, document),
        *([Succession(origin, key)] if may_have_moved else ()),
    ]


def note_unfilled(records: Sequence[Arrival], effects: Effects) -> None:
    """Count and log the records whose `unchanged` fields are left out, because no stored record gives their values."""
    effects.counts["unfilled_values", ""] = sum(len(record.unchanged) for record in records)
    if records:
        topic, partition, offset = records[0].place
        effects.warnings.append(
            f"{len(records):,} change events left out unchanged values that Tamis does not hold, the first at "
            f"{topic}[{partition}], offset {offset}. Set the table's REPLICA IDENTITY to FULL, and update those rows."
        )
