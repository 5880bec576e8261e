"""The field `_not_duplicate_of` in a file. As on a stream, it is taken out of the record and kept as decisions."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from tamis import nested
from tamis.stages import Decision
from tamis.stages.intake import NOT_DUPLICATE_OF

_COLUMN = re.compile(rf"{NOT_DUPLICATE_OF}(\.\d+)?")  # One key, or one of a list.


def overrules(column: str) -> bool:
    return _COLUMN.fullmatch(column) is not None


def without_the_field(documents: pl.Series) -> pl.Series:
    rows = documents.str.contains(f'"{NOT_DUPLICATE_OF}"', literal=True).arg_true()
    records = (nested.loads(text) for text in documents[rows])
    texts = [nested.dumps({key: record[key] for key in record if key != NOT_DUPLICATE_OF}) for record in records]
    return documents.clone().scatter(rows, [text.decode() for text in texts]) if texts else documents


def kept_apart(keys: pl.Series, columns: Iterable[pl.Series]) -> Iterator[Decision]:
    """A no between each record and every other that it names."""
    answer = {"kind": "duplicate", "decision": "no", "who": NOT_DUPLICATE_OF}
    for column in columns:
        others = column.str.strip_chars()
        rows = ((others != "") & (others != keys)).arg_true()
        for key, other in zip(keys[rows], others[rows], strict=True):
            yield Decision.parse(answer | {"record": key, "candidate": other})
