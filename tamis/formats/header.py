"""Finding the column names of a table as people lay it out, in delimited text and workbooks alike."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tamis.formats.chunks import Row
from tamis.formats.settings import FileSettings
from tamis.formats.source import Source
from tamis.nested import MAX_FIELDS, TOO_WIDE

SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 30
REPEATED_HEADER = "the header again"

_DATA = re.compile(r"[-+(]?\d[-\d\s.,:/()T]*|\S+@\S+\.\S+")  # A number, a date, a phone number or an email address.


@dataclass(frozen=True)
class Header:
    line: int
    """Where the names are, or 0 if the file has none. The records follow."""
    cells: list[str]
    names: list[str]
    width: int
    """The number of cells in most rows: more than there are names where rows end in a delimiter."""
    notes: list[str]

    def is_repeated_by(self, cells: list[str]) -> bool:
        """As happens where files were joined end to end. In a single column it might as well be a value."""
        if not self.line or len(self.cells) < 2 or cells[0].strip("\ufeff ") != self.cells[0].strip():
            return False
        return all(ours.strip() == theirs.strip() for ours, theirs in zip(self.cells[1:], cells[1:], strict=False))


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells. Of two as common, the one seen first."""
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def find_header(rows: Sequence[Row], settings: FileSettings, source: Source) -> Header:
    """Name the columns from the first rows of a file that are not empty."""
    if not rows:
        return Header(0, [], list(settings.columns), len(settings.columns), [])
    if settings.header_row == 0:
        header = Row(0, [""] * usual_width(rows))
    elif settings.header_row is None:
        header = likely_header(rows)
    elif not (header := next((row for row in rows if row.line == settings.header_row), Row(0, []))).cells:
        raise source.error("header_row under [input] names this line, but no row starts on it.", settings.header_row)

    body = [row for row in rows if row.line > header.line]
    width = _body_width(header, body)
    extent = max((row.extent for row in body if len(row.cells) == width), default=0)
    count = max(header.extent, min(extent, len(header.cells))) if header.line else width
    if count > MAX_FIELDS:
        raise source.error(f"{TOO_WIDE}. Leave out the columns that you do not need.", header.line)
    cells = header.cells[:count]
    return Header(
        header.line, cells, _names(Row(header.line, cells), settings, source), width, _notes(rows, header, settings)
    )


def likely_header(rows: Sequence[Row]) -> Row:
    """The first row, unless it and those after it are titles above a fuller row."""
    wide = [row for row in rows if len(row.cells) > 1]
    if not wide:
        return rows[0]
    width = usual_width([row for row in rows if row.line >= wide[0].line])
    top = rows[: MAX_TITLE_ROWS + 1]
    fullest = max((row.filled for row in top if len(row.cells) == width), default=0)
    for index, row in enumerate(top):
        too_sparse = row.filled < fullest and row.filled <= max(2, fullest / 2)
        set_apart = row.extent < fullest and _is_above_a_table(top[index:], fullest)
        if not (too_sparse or set_apart):
            # One filled cell is a title beyond doubt. Two might be the header, so what follows must look like one.
            return row if _could_be_names(row) else next((above for above in top[:index] if above.filled > 1), row)
    return rows[0]


def _could_be_names(row: Row) -> bool:
    return not any(_DATA.fullmatch(cell.strip()) for cell in row.cells)


def _is_above_a_table(rows: Sequence[Row], fullest: int) -> bool:
    """Whether an empty line parts these rows from the first full one, and only that one reads as names."""
    for above, row, below in zip(rows, rows[1:], rows[2:], strict=False):
        if row.filled == fullest:
            return row.line > above.line + 1 and _could_be_names(row) and not _could_be_names(below)
    return False


def _body_width(header: Row, body: Sequence[Row]) -> int:
    """The header's width, unless it and nearly all rows differ only by delimiters at the end of the line."""
    width = usual_width(body) if body else len(header.cells)
    usual = [row for row in body if len(row.cells) == width]
    only_empty_cells_differ = width >= header.extent and all(row.extent <= len(header.cells) for row in usual)
    return width if only_empty_cells_differ and len(usual) >= 0.9 * len(body) else len(header.cells)


def _names(header: Row, settings: FileSettings, source: Source) -> list[str]:
    if settings.columns and len(settings.columns) != len(header.cells):
        raise source.error(
            f"it has {len(header.cells)} columns, but columns under [input] names {len(settings.columns)}."
        )
    names = list(settings.columns) or [cell.strip() or f"column_{n}" for n, cell in enumerate(header.cells, 1)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        places = " and ".join(str(n) for n, other in enumerate(names, 1) if other == name)
        raise source.error(
            f"the column name {name[:80]!r} is repeated, in columns {places}. Rename one, or name every column with "
            "columns = [...] under [input] in a --config file; set header_row there if this line is not the header.",
            header.line,
        )
    return names


def _notes(rows: Sequence[Row], header: Row, settings: FileSettings) -> list[str]:
    if settings.header_row is not None:
        return []
    if header.line > rows[0].line:
        return [f"the header is line {header.line}, below a title. If it is not, set header_row under [input]."]
    if not _could_be_names(header):
        return [f"the header, line {header.line}, looks like a record. If it is, set header_row = 0 under [input]."]
    return []
