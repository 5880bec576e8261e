"""JSON records as flat fields and back, and the limits that every record is held to.

>>> record = loads('{"id": 7, "price": 1.10, "address": {"city": "Pariss"}, "tags": ["new"]}')
>>> flatten(record)
{'id': '7', 'price': '1.10', 'address.city': 'Pariss', 'tags.0': 'new'}
>>> dumps(with_changes(record, {"address.city": "Paris"}))
b'{"id":7,"price":1.10,"address":{"city":"Paris"},"tags":["new"]}'
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn

import orjson
import polars as pl

from tamis.errors import TamisError

Json = dict[str, Any]

MAX_DEPTH = 64
MAX_FIELDS = 5_000
MAX_FIELD_LENGTH = 1_000_000
MAX_RECORD_LENGTH = 16_000_000

TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
TOO_WIDE = f"more than the limit of {MAX_FIELDS:,} fields"
FIELD_TOO_LONG = f"a value is longer than the limit of {MAX_FIELD_LENGTH:,} characters"
RECORD_TOO_LONG = f"a record is longer than the limit of {MAX_RECORD_LENGTH:,} characters"

Record = dict[str, Any]
Keys = tuple[str | int, ...]
"""The way to one value: a text for each object on it and a number for each list."""


class Number:
    """A JSON number kept as written, because a float would turn 1.10 into 1.1 and round a long one."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Number({self.text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Number) and self.text == other.text


def loads(text: str | bytes) -> Record:
    """Parse one JSON object, losing nothing. Write it again with `dumps`, which knows `Number`."""
    if len(text) > MAX_RECORD_LENGTH:
        raise TamisError(RECORD_TOO_LONG)
    try:
        text = text if isinstance(text, str) else text.decode()
        record = _DECODER.decode(text)
    except UnicodeDecodeError:
        raise TamisError("not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise TamisError(f"not valid JSON at character {error.pos + 1}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise TamisError(TOO_DEEP) from None
    if not isinstance(record, dict):
        raise TamisError("expected a JSON object, in curly braces")
    if "\\ud" in text or "\\uD" in text:
        _refuse_lone_surrogates(record)
    return record


def dumps(value: Any) -> bytes:
    """Compact JSON for anything that holds records from `loads`."""
    return orjson.dumps(value, default=lambda number: orjson.Fragment(number.text))


def flatten(record: Mapping[str, Any]) -> dict[str, str]:
    """The text of each value by its path. Nulls are left out. A record past a limit is refused."""
    fields: dict[str, str] = {}
    _flatten_into(fields, record, prefix="", depth=1)
    if len(fields) > MAX_FIELDS:
        raise TamisError(TOO_WIDE)
    return fields


def frame(records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """One row for each record and one text column for each path, in order of first appearance."""
    return stack([flatten(record) for record in records])


def stack(rows: Sequence[Mapping[str, str]]) -> pl.DataFrame:
    """Like `frame`, for records that are flattened already."""
    paths = dict.fromkeys(path for row in rows for path in row)
    columns = {path: pl.Series(path, [row.get(path) for row in rows], pl.String) for path in paths}
    return pl.DataFrame(columns or None, height=len(rows))


def with_changes(record: Mapping[str, Any], changes: Mapping[str, str]) -> Record:
    """A copy with other text at the given paths. Numbers and booleans stay as they are."""

    def changed(value: Any, path: str) -> Any:
        if isinstance(value, str):
            return changes.get(path, value)
        if isinstance(value, dict):
            return {key: changed(item, f"{path}.{key}") for key, item in value.items()}
        if isinstance(value, list):
            return [changed(item, f"{path}.{index}") for index, item in enumerate(value)]
        return value

    return {key: changed(value, key) for key, value in record.items()}


def leaves(node: Any, above: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Each value that is neither an object nor a list, with the way to it."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from leaves(value, (*above, key))
        else:
            yield (*above, key), value


def path_of(keys: Keys) -> str:
    return ".".join(map(str, keys))


def place(record: Record, keys: Keys, value: Any) -> None:
    """Set one value, making the objects and lists on the way. Where another value is in the way, use a flat key."""
    node: Any = record
    for key, following in zip(keys, (*keys[1:], None), strict=True):
        if isinstance(key, int):
            node.extend([None] * (key + 1 - len(node)))
        held = node[key] if isinstance(key, int) else node.get(key)
        container = list if isinstance(following, int) else dict
        if following is None and not (held and isinstance(held, dict | list)):
            node[key] = value
            return
        if following is None or not isinstance(held, container | None):
            break
        node[key] = container() if held is None else held
        node = node[key]
    path = path_of(keys)
    record[f"{path}.value" if isinstance(record.get(path), dict | list) else path] = value


def _flatten_into(fields: dict[str, str], node: Any, prefix: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise TamisError(TOO_DEEP)
    if len(node) > MAX_FIELDS or len(fields) > MAX_FIELDS:
        raise TamisError(TOO_WIDE)
    for key, value in enumerate(node) if isinstance(node, list) else node.items():
        path = f"{prefix}{key}"
        if isinstance(value, str):
            text = value
        elif value is None:
            continue
        elif isinstance(value, dict | list):
            _flatten_into(fields, value, f"{path}.", depth + 1)
            continue
        else:
            text = str(value).lower() if isinstance(value, bool) else str(value)
        if len(text) > MAX_FIELD_LENGTH or len(path) > MAX_FIELD_LENGTH:
            raise TamisError(FIELD_TOO_LONG)
        if path in fields:
            raise TamisError("a key with a dot in it has the same path as a nested value; rename one of them")
        fields[path] = text


def _integer(text: str) -> int | Number:
    fits_64_bits = len(text) <= 18
    return int(text) if fits_64_bits and text != "-0" else Number(text)


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise TamisError("an object has the same key twice")
    return record


def _refuse_constant(name: str) -> NoReturn:
    raise TamisError(f"{name} is not valid JSON; write null or a text in its place")


def _refuse_lone_surrogates(record: Record) -> None:
    flatten(record)  # Too deep a record would fail below as well, under the wrong cause.
    try:
        dumps(record)
    except TypeError:
        raise TamisError("a \\u escape holds half of a surrogate pair, which is no character") from None


_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=_integer, parse_constant=_refuse_constant, object_pairs_hook=_object
)
