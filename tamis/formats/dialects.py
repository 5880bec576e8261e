"""Telling from its first rows how a delimited file is spelled."""

import codecs
import re
from dataclasses import dataclass
from itertools import islice

from tamis.formats.cells import Splitter, count_lines
from tamis.formats.chunks import Row
from tamis.formats.header import SAMPLE_ROWS, Header, find_header, likely_header
from tamis.formats.layout import Dialect
from tamis.formats.settings import FileSettings
from tamis.formats.source import Source
from tamis.nested import MAX_FIELDS

DELIMITERS = ",;\t|"

_EXCEL_HINT = re.compile(r'"?sep=([ -~\t])"?[\r\n]', re.IGNORECASE)


@dataclass(frozen=True)
class Opening:
    """How a file is spelled, and where its records start."""

    dialect: Dialect
    header: Header
    splitter: Splitter
    offset: int
    line: int


def read_opening(text: str, settings: FileSettings, source: Source) -> Opening:
    """Study the first block of a file."""
    if text[:100].count("\0") >= max(1, len(text[:100]) // 3):
        raise source.error("this is not UTF-8 text. Name its encoding, as in --encoding utf-16-le.", 1)
    hint = _EXCEL_HINT.match(text)
    if hint:
        text = " " * (hint.end() - 1) + text[hint.end() - 1 :]
    delimiter = settings.delimiter or (hint[1] if hint else _likely_delimiter(text, settings))
    splitter = Splitter(delimiter, settings.quote)
    header = find_header(_sample(text, splitter, settings), settings, source)

    raw, offset = "", hint.end() - 1 if hint else 0
    for split in splitter.rows(text, 1, more=False):
        if split.line > header.line:
            break
        if split.fault and split.line == header.line:
            raise source.error(f'{split.fault} in the header. Close it, or set quote = "" under [input].', split.line)
        raw, offset = split.raw, split.end

    encoding = codecs.lookup(settings.encoding or "utf-8").name.removesuffix("-sig")
    dialect = Dialect(
        delimiter,
        settings.quote,
        quote_all=raw.count(settings.quote + delimiter + settings.quote)
        == len(header.cells) - 1
        > 0
        < len(settings.quote),
        newline=match[0] if (match := re.search(r"\r\n|\r|\n", text[max(offset - 2, 0) :])) else "\n",
        encoding=encoding,
        byte_order_mark=encoding != "utf-16"
        and source.head(3).startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE)),
    )
    spaced = not raw.startswith(" ") and raw.count(delimiter + " ") >= len(header.cells) - 1 > 0
    splitter = Splitter(delimiter, settings.quote, spaced, header.width, settings.multiline)
    return Opening(dialect, header, splitter, offset, 1 + count_lines(text[:offset]))


def _sample(text: str, splitter: Splitter, settings: FileSettings) -> list[Row]:
    splits = splitter.rows(text, 1, more=False)
    rows = (Row(split.line, split.raw.split(splitter.delimiter) if split.fault else split.cells) for split in splits)
    rows = (Row(row.line, row.cells[: 2 * MAX_FIELDS]) for row in rows)
    return list(islice((row for row in rows if row.filled), SAMPLE_ROWS + (settings.header_row or 0)))


def _likely_delimiter(text: str, settings: FileSettings) -> str:
    """The delimiter that best makes a header with rows of its own width below it."""
    usual = "\t" if settings.format == "tsv" else ","

    def fit(delimiter: str) -> tuple[bool, bool, int, int, bool]:
        rows = [row for row in _sample(text, Splitter(delimiter, settings.quote), settings) if row.line >= first_line]
        header = (rows[0] if settings.header_row is not None else likely_header(rows)) if rows else Row(0, [])
        if len(header.cells) < 2:
            return False, False, 0, 0, delimiter == usual
        cleanly_cut = not any(other in cell for cell in header.cells for other in ";\t" if other != delimiter)
        agreeing = sum(
            header.extent <= len(row.cells) <= len(header.cells) + (row.extent < len(row.cells)) for row in rows
        )
        return True, cleanly_cut, agreeing, len(header.cells), delimiter == usual

    first_line = settings.header_row or 0
    return max(DELIMITERS, key=fit)
