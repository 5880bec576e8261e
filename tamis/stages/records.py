"""A batch of records in columns, and what a record's key is made of."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import orjson
import polars as pl

from tamis import nested
from tamis.arrays import Ints
from tamis.config import Config
from tamis.stages.columns import take
from tamis.stages.protocol import Json

MAX_COMPARED = 500
"""A stream can bring new field names for ever. Those past this many are kept in their records, but not looked at."""

_MAX_NAME = 200  # Characters. A longer path is data that was used as a name.
_TEXT_OR_NULL = {str, type(None)}
_EXACT = _TEXT_OR_NULL | {bool, int}


@dataclass(frozen=True)
class Records:
    """Whole records, with the fields that identify them. Every series is text and has one value for each record.

    A null source or partition adds nothing to the key; an empty one adds its colon.
    """

    fields: pl.DataFrame
    ids: pl.Series
    sources: pl.Series | None = None
    partitions: pl.Series | None = None
    documents: pl.Series | None = None
    """Each record as JSON, where `fields` would lose its shape or its types."""
    origins: pl.Series | None = None
    """The message key that each record came under, which a tombstone names."""

    @classmethod
    def of(
        cls,
        fields: pl.DataFrame,
        ids: Sequence[str],
        sources: Sequence[str | None],
        partitions: Sequence[str | None],
        origins: Sequence[str | None],
        documents: Sequence[str],
    ) -> "Records":
        """From lists, in which a source or a partition that is not set is None."""
        sourced, parted = (None if each.count(None) == len(ids) else _texts(each) for each in (sources, partitions))
        return cls(fields, _texts(ids), sourced, parted, _texts(documents), _texts(origins))

    def take(self, places: Ints) -> "Records":
        series = (self.sources, self.partitions, self.documents, self.origins)
        return Records(
            take(self.fields, places), self.ids[places], *(None if each is None else each[places] for each in series)
        )

    @cached_property
    def keys(self) -> pl.Series:
        """
        >>> Records(pl.DataFrame(), ids=pl.Series(["7"]), sources=pl.Series(["crm:eu"])).keys.to_list()
        ['crm%3Aeu:7']
        """
        keys = self.ids
        for prefixes in (self.sources, self.partitions):
            if prefixes is not None:
                keys = (prefixes.str.replace_many(["%", ":"], ["%25", "%3A"]) + ":").fill_null("") + keys
        return keys.alias("key")


def key_of(id: str, source: str | None = None, partition: str | None = None) -> str:
    """One record's key, as `Records.keys` makes it."""
    if source is not None:
        id = f"{source.replace('%', '%25').replace(':', '%3A')}:{id}"
    return id if partition is None else key_of(id, partition)


def partition_of(key: str, config: Config) -> str:
    """The partition as a key spells it. Without `partition_by`, all records share one."""
    return key.partition(":")[0] if config.partition_by else ""


def shard_of(key: str, config: Config, shards: int) -> int:
    """The shard that owns a record."""
    return zlib.crc32(partition_of(key, config).encode()) % shards


def identity_fields(config: Config) -> set[str]:
    """The fields that name a record rather than describe it."""
    return {name for name in (config.id or "id", config.source, config.partition_by) if name}


def described(fields: pl.DataFrame, config: Config) -> pl.DataFrame:
    """What the engines see of whole records."""
    hidden = identity_fields(config)
    columns = [column for column in fields if column.name not in hidden]
    return pl.DataFrame(columns) if columns else pl.DataFrame(height=fields.height)


def is_plain(record: Json) -> bool:
    """Whether a record holds only texts and nulls, so that it is its own fields. Most do, and skip the slower ways."""
    return _TEXT_OR_NULL.issuperset(map(type, record.values()))


def reparsed(document: str) -> Json:
    """A document that `nested.dumps` wrote. The quick parser will do wherever it changes no number."""
    try:
        record: Json = orjson.loads(document)
    except orjson.JSONDecodeError:  # A number beyond the range of a float.
        return nested.loads(document)
    return record if _EXACT.issuperset(map(type, record.values())) else nested.loads(document)


def flat(documents: Sequence[str]) -> list[dict[str, str]]:
    """The fields of each such document. One that is null may be among them."""
    with suppress(orjson.JSONDecodeError):
        records: list[Json] = orjson.loads(f"[{','.join(documents)}]")
        if _TEXT_OR_NULL.issuperset(map(type, chain.from_iterable(map(dict.values, records)))):
            return records
    return [record if is_plain(record) else nested.flatten(record) for record in map(reparsed, documents)]


def tabulated(rows: Sequence[Mapping[str, str]], known: Sequence[str] = (), complete: bool = False) -> pl.DataFrame:
    """Flat records as a frame. Other names join the `known` ones while there is room, unless those are `complete`."""
    names = list(known)
    if not complete:
        present = dict.fromkeys(chain.from_iterable(rows))
        names = [name for name in known if name in present]
        taken = set(names)
        fresh = [name for name in present if name not in taken and 0 < len(name) <= _MAX_NAME]
        names += fresh[: max(0, MAX_COMPARED - len(known))]
    return pl.from_dicts(rows, dict.fromkeys(names, pl.String)) if names else pl.DataFrame(height=len(rows))


def _texts(values: Sequence[str | None]) -> pl.Series:
    return pl.Series(values=values, dtype=pl.String)
