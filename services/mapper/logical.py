"""Kafka Connect's and Debezium's logical types as text, so that a date of birth compares as a date.

>>> logical("io.debezium.time.Date", 10957, {})
'2000-01-01'
>>> logical("org.apache.kafka.connect.data.Decimal", "BNI=", {"scale": "2"})
Number('12.34')
"""

import base64
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from tamis.nested import Json, Number
from tamis.stages.protocol import UnreadableError

_DATES = ("io.debezium.time.Date", "org.apache.kafka.connect.data.Date")
_TICKS_A_SECOND = {
    "io.debezium.time.Timestamp": 10**3,
    "org.apache.kafka.connect.data.Timestamp": 10**3,
    "io.debezium.time.MicroTimestamp": 10**6,
    "io.debezium.time.NanoTimestamp": 10**9,
}
_MAX_DECIMAL_DIGITS = 1000


def from_connect(value: Any, schema: Any) -> Any:
    """Apply a schema of Connect's JSON converter to its payload."""
    try:
        return _converted(value, schema or {})
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise UnreadableError("the payload does not fit the schema beside it") from None


def _converted(value: Any, schema: Json) -> Any:
    if isinstance(value, dict) and "fields" in schema:
        fields = {field["field"]: field for field in schema["fields"]}
        value = {name: _converted(item, fields.get(name, {})) for name, item in value.items()}
    elif isinstance(value, list):
        value = [_converted(item, schema.get("items", {})) for item in value]
    return logical(schema.get("name"), value, schema.get("parameters", {}))


def logical(name: str | None, value: Any, parameters: Json) -> Any:
    """The value of a named type. Other types, and dates out of the calendar's range, stay as they are."""
    try:
        if name in _DATES and isinstance(value, int):
            return (date(1970, 1, 1) + timedelta(days=value)).isoformat()
        if name in _TICKS_A_SECOND and isinstance(value, int | Number):
            microseconds = int(str(value)) * 10**6 // _TICKS_A_SECOND[name]
            return (datetime(1970, 1, 1) + timedelta(microseconds=microseconds)).isoformat()
    except OverflowError:
        return value
    if name == "org.apache.kafka.connect.data.Decimal" and isinstance(value, str):
        return _decimal(value, int(parameters["scale"]))
    if name == "io.debezium.data.VariableScaleDecimal" and isinstance(value, dict):
        return _decimal(value["value"], int(value["scale"]))
    return value


def _decimal(encoded: str, scale: int) -> Number:
    if max(len(encoded), abs(scale)) > _MAX_DECIMAL_DIGITS:
        raise UnreadableError(f"a decimal is longer than the limit of {_MAX_DECIMAL_DIGITS:,} digits")
    unscaled = int.from_bytes(base64.b64decode(encoded), signed=True)
    return Number(format(Decimal(f"{unscaled}e{-scale}"), "f"))
