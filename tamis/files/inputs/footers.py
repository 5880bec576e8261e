"""Rows at the end of a table that look like its totals or a footnote.

They stay records, as a supplier may be called Total, and so the run only points them out.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from tamis.formats import Chunk

_MOST_ROWS = 5
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt|suma|razem|итого|всего)\b.*", re.IGNORECASE
)
_AMOUNT = re.compile(r"[^\w@]*\d[\W\d]*|=.+")

Line = tuple[int, Sequence[str | None]]


class Ending:
    """The last rows of one input."""

    def __init__(self) -> None:
        self._rows: list[Line] = []

    def add(self, chunk: Chunk) -> None:
        rows = zip(chunk.lines.tail(_MOST_ROWS + 1), chunk.fields.tail(_MOST_ROWS + 1).rows(), strict=False)
        self._rows = [*self._rows, *rows][-_MOST_ROWS - 1 :]

    @property
    def footer(self) -> int | None:
        """The line on which a footer seems to start. Where all the rows look like one, none is."""
        lines = [line for line, _ in takewhile(lambda row: _is_footer(row[1]), reversed(self._rows))]
        return lines[-1] if 0 < len(lines) < len(self._rows) else None


def _is_footer(cells: Sequence[str | None]) -> bool:
    filled = [cell.strip() for cell in cells if cell and cell.strip()]
    words = [cell for cell in filled if not _AMOUNT.fullmatch(cell)]
    if words == filled[:1] and words and _TOTAL.fullmatch(words[0]):
        return True
    if len(cells) < 3 or not filled:
        return False
    if not words:  # Sums with no label.
        return not cells[0] and 2 * len(filled) <= len(cells)
    return len(filled) == 1 and bool(cells[0]) and " " in words[0]
