"""Plain text for a terminal. A record's own control characters are never sent to it."""

import re
from collections.abc import Sequence

import typer

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CELL_WIDTH = 48


def say(*lines: str, err: bool = False) -> None:
    typer.echo(_CONTROL.sub("\ufffd", "\n".join(lines)), err=err)


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines with the cells aligned, and long ones cut short.

    >>> columns([["name", "Ada"], ["address", "1 Mill\\nLane"]])
    ['  name     Ada', '  address  1 Mill Lane']
    """
    cells = [[_shortened(cell) for cell in row[:-1]] + [_shortened(row[-1], 3 * _CELL_WIDTH)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def counted(count: int, one: str, many: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "entity", "entities")
    ('1 row', '1,200 entities')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _shortened(text: str, width: int = _CELL_WIDTH) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"
