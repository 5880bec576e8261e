"""When a record was last changed, from the field that says so.

>>> [moment(text, Date()) for text in ("1970-01-02", "1970-01-02T02:00+02:00", "2 Jan 1970", "86400", "soon")]
[86400.0, 86400.0, 86400.0, 86400.0, nan]
"""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime

from tamis.dedup.kinds import Column
from tamis.dedup.kinds.date import Date
from tamis.text.headers import hints
from tamis.text.scripts import romanise

_PARTS = re.compile(r"(\d{4})(?:-(\d\d))?(?:-(\d\d))?(?: (\d\d)(\d\d)(\d\d))?")
_COUNT = re.compile(r"\d{1,3}(\.\d+)?|\d{5,}(\.\d+)?")


def moment(text: str | None, dates: Date) -> float:
    """Seconds since 1970, or NaN. A time with no zone is taken as UTC, and a plain number as it is."""
    text = (text or "").strip()
    with suppress(ValueError):
        if len(text) <= len("20250131") or not text.replace(".", "").isdigit():
            parsed = datetime.fromisoformat(text)
            return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    if _COUNT.fullmatch(text):
        return float(text)
    with suppress(ValueError):
        if found := _PARTS.fullmatch(dates.normalise(romanise(text[:100]))):
            year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
            return datetime(year, month or 1, day or 1, hour, minute, second, tzinfo=UTC).timestamp()
    return math.nan


def dates_of(column: Column) -> Date:
    """The way to read this column's dates."""
    return Date(Date.fit(column, len(column.cells)))


def says_when_changed(column: Column) -> bool:
    return "changed" in hints(column.name) and bool(column.words) and Date.recognise(column) > 0
