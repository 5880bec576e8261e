"""The version of every stored and internal format, and the ways to keep a message within Kafka's size limit."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

import orjson

from tamis import nested
from tamis.errors import TamisError
from tamis.nested import Json

FORMAT = 1

MAX_MESSAGE = 900_000
"""Bytes. Kafka's default limit is 1 MiB, which also has to hold the key and the batch's own header."""

MAX_RECORD = 512 * 1024
"""Bytes of compact JSON. The rest of a message is room for the record's corrections."""

MAX_KEY = 1_000
"""Characters."""

_ENVELOPE = 100_000  # Room for what surrounds a piece: its path, its epoch and the format.


def check_format(found: Any, what: str, newest: int = FORMAT) -> None:
    if found not in range(1, newest + 1):
        raise TamisError(
            f"{what} has format {found!r}, and this version of Tamis reads up to format {newest}. "
            "Run the version that wrote it, or a newer one."
        )


def digest(*values: Any) -> str:
    """A short name that depends on these JSON values alone."""
    return blake2b(orjson.dumps(values, option=orjson.OPT_SORT_KEYS), digest_size=10).hexdigest()


def fitted(view: Json) -> bytes:
    """A view as a message. One that is too large has its longest parts clipped, and says `abridged`."""
    message = nested.dumps(view)
    if len(message) <= MAX_MESSAGE:
        return message
    parts = view | {"abridged": True}
    if isinstance(view.get("fields"), orjson.Fragment):
        parts["fields"] = nested.loads(orjson.dumps(view["fields"]))
    # A record's own fields give way last.
    for names in ([name for name in parts if name not in ("fields", "members")], list(parts)):
        for limit in (1_000, 100, 10, 0):
            parts |= {name: _clipped(parts[name], limit) for name in names if isinstance(parts[name], dict | list)}
            parts |= {name: _clipped(parts[name], 10 * MAX_KEY) for name in names if isinstance(parts[name], str)}
            message = nested.dumps(parts)
            if len(message) <= MAX_MESSAGE:
                return message
    return message


def _clipped(value: Any, limit: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= limit else value[:limit] + "…"
    if isinstance(value, list | tuple):
        return [_clipped(item, limit) for item in value[:limit]]
    if isinstance(value, dict):
        return {name: _clipped(value[name], limit) for name in list(value)[:limit]}
    return value


def pieces(value: Any, limit: int = MAX_MESSAGE - _ENVELOPE, path: tuple[str | int, ...] = ()) -> Iterator[Json]:
    """Cut an object into pieces of about `limit` bytes at most, each of them readable JSON.

    A piece's `content` extends the object or list at its `path`.

    >>> cut = list(pieces({"name": "city", "centres": ["Paris", "Lyon", "Lille"]}, limit=20))
    >>> for piece in cut:
    ...     print(piece)
    {'path': (), 'content': {'name': 'city'}}
    {'path': (), 'content': {'centres': []}}
    {'path': ('centres',), 'content': ['Paris', 'Lyon']}
    {'path': ('centres',), 'content': ['Lille']}
    >>> assembled(cut)
    {'name': 'city', 'centres': ['Paris', 'Lyon', 'Lille']}
    """
    if len(orjson.dumps(value)) <= limit:
        yield {"path": path, "content": value}
        return
    is_object = isinstance(value, dict)
    runs: list[list[Any]] = [[]]
    oversized, used = [], 0
    for name, item in value.items() if is_object else enumerate(value):
        size = len(orjson.dumps(item))
        if size > limit and isinstance(item, dict | list | tuple):
            oversized.append((name, item))
            item, size = {} if isinstance(item, dict) else [], 2
        size += len(orjson.dumps(name)) + 2 if is_object else 1
        if used + size > limit and runs[-1]:
            runs.append([])
            used = 0
        runs[-1].append((name, item) if is_object else item)
        used += size
    for run in runs:
        yield {"path": path, "content": dict(run) if is_object else run}
    for name, item in oversized:
        yield from pieces(item, limit, (*path, name))


def assembled(cut: Iterable[Json]) -> Json:
    """The object that `pieces` cut. The pieces come in their order, and are used up."""
    whole: Json = {}
    for piece in cut:
        target: Any = whole
        for step in piece["path"]:
            target = target[step]
        if isinstance(target, dict):
            target.update(piece["content"])
        else:
            target.extend(piece["content"])
    return whole
