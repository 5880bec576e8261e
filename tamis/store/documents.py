"""Records as JSON text, and the quick ways from there to flat fields in columns."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain

import orjson
import polars as pl

from tamis import nested
from tamis.nested import Json

MAX_COMPARED = 500
"""A stream can bring new field names for ever. Those past this many are kept in their records, but not looked at."""
_MAX_WITH_FAR_ITEMS, _IS_FAR_ITEM = 400, re.compile(r"\.(?:[2-9]\d|\d{3,})(?:\.|$)").search
"""The items of a list from the twentieth on get room only up to here, so that one long list does not take it all."""
_MAX_NAME = 200  # Characters. A longer path is data that was used as a name.
_TEXT_OR_NULL = {str, type(None)}
_EXACT = _TEXT_OR_NULL | {bool, int}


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
        far = list(filter(_IS_FAR_ITEM, fresh))
        crowded_out = set(far[max(0, _MAX_WITH_FAR_ITEMS - len(known) - len(fresh) + len(far)) :])
        names += [name for name in fresh if name not in crowded_out][: max(0, MAX_COMPARED - len(known))]
    return pl.from_dicts(rows, dict.fromkeys(names, pl.String)) if names else pl.DataFrame(height=len(rows))
