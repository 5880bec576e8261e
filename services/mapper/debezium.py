"""Debezium's change events as creates, updates and deletes.

>>> event = {"op": "u", "before": None, "after": {"name": "Ada", "notes": "__debezium_unavailable_value"}}
>>> unwrap(Decoded('{"id": 7}', event))
Decoded(key='7', record={'name': 'Ada'}, source=None, unchanged=['notes'])
"""

from contextlib import suppress
from typing import Any

from tamis import nested
from tamis.errors import TamisError
from tamis.nested import Json
from tamis.stages.protocol import Decoded, UnreadableError

from .logical import from_connect

_UNAVAILABLE = ("__debezium_unavailable_value", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")
"""Stands for a large value that the database did not send because it did not change; as text, and as bytes."""


def unwrap(decoded: Decoded) -> Decoded | None:
    key = _key(decoded.key)
    event = _payload(decoded.record)
    if event is None:
        return Decoded(key, None)
    if not isinstance(event, dict):
        raise UnreadableError("expected an object in the event's payload")
    if "op" not in event or not {"after", "before", "source"} & event.keys():
        return Decoded(key, event)
    match event["op"], event.get("after"):
        case (("c" | "r" | "u"), dict(row)):
            unchanged = [name for name, value in row.items() if value in _UNAVAILABLE]
            record = {name: value for name, value in row.items() if name not in unchanged}
            return Decoded(key, record, unchanged=unchanged)
        case "d", _:
            return Decoded(key, None)
        case "m", _:
            return None
        case "t", _:
            raise UnreadableError("the table was truncated, which names no records; use `tamis reset` to forget them")
    raise UnreadableError('expected a change event with "op" of c, r, u or d, and the new row in "after"')


def _key(text: str | None) -> str | None:
    """A key of one column is that column's value. One of several is the JSON list of their values."""
    if text is not None and text.startswith("{"):
        with suppress(TamisError):
            columns = _payload(nested.loads(text))
            if not isinstance(columns, dict):
                return None if columns is None else str(columns)
            values = list(columns.values())
            return str(values[0]) if len(values) == 1 else nested.dumps(values).decode()
    return text


def _payload(message: Json | None) -> Any:
    """Kafka Connect's JSON converter may put a schema beside the data, and dates are only numbers without it."""
    if message is not None and message.keys() == {"schema", "payload"}:
        return from_connect(message["payload"], message["schema"])
    return message
