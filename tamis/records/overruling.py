"""The one reserved field, `_not_duplicate_of`. It is taken out of the record and kept as decisions."""

import re
from typing import Any

import polars as pl

from tamis import nested
from tamis.errors import TamisError
from tamis.records.decisions import Decision

NOT_DUPLICATE_OF = "_not_duplicate_of"
"""It holds the keys of the records that this one is known not to be."""

_MAX_OVERRULED = 100
_COLUMN = re.compile(rf"{NOT_DUPLICATE_OF}(\.\d+)?")  # One key, or one of a list.


def kept_apart(key: str, others: Any, **notes: str) -> list[Decision]:
    """A no between a record and every other that the field's value names. `notes` are the decisions' who or why."""
    others = others if isinstance(others, list) else [others]
    if len(others) > _MAX_OVERRULED or not all(type(other) in (str, int) for other in others):
        raise TamisError(f'expected "{NOT_DUPLICATE_OF}" to be a record key, or a list of up to {_MAX_OVERRULED}')
    answer = {"kind": "duplicate", "decision": "no", "record": key} | notes
    return [Decision.parse(answer | {"candidate": other}) for other in others if str(other) not in ("", key)]


def overrules(column: str) -> bool:
    return _COLUMN.fullmatch(column) is not None


def without_the_field(documents: pl.Series) -> pl.Series:
    rows = documents.str.contains(f'"{NOT_DUPLICATE_OF}"', literal=True).arg_true()
    records = (nested.loads(text) for text in documents[rows])
    texts = [nested.dumps({key: record[key] for key in record if key != NOT_DUPLICATE_OF}) for record in records]
    return documents.clone().scatter(rows, [text.decode() for text in texts]) if texts else documents
