"""CSV and TSV. A block of text that is provably well formed goes to polars whole; any other is read row by row."""

import codecs
import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, Literal

import polars as pl

from tamis.errors import TamisError
from tamis.formats.cells import Split, count_lines
from tamis.formats.chunks import Chunk, Rejected, Row, Table, gather
from tamis.formats.dialects import Opening, read_opening
from tamis.formats.formulas import guard
from tamis.formats.header import REPEATED_HEADER
from tamis.formats.layout import Dialect, Layout
from tamis.formats.settings import FileSettings
from tamis.formats.source import Source
from tamis.formats.wellformed import parse_at_once
from tamis.formats.writing import Sink
from tamis.nested import FIELD_TOO_LONG, MAX_FIELD_LENGTH


def read(source: Source, settings: FileSettings) -> Table:
    blocks = source.blocks(settings.encoding)
    start = next(blocks, "")
    if len(start) < MAX_FIELD_LENGTH:  # It may be no more than a title above a very long line.
        start += next(blocks, "")
    opening = read_opening(start, settings, source)
    layout = Layout("tsv" if settings.format == "tsv" else "csv", tuple(opening.header.names), opening.dialect)
    return Table(layout, _Body(source, settings.encoding, opening), opening.header.notes)


@dataclass(frozen=True)
class _Body:
    source: Source
    encoding: str | None
    opening: Opening

    def __iter__(self) -> Iterator[Chunk]:
        return gather(self._parts(), self.opening.header.names)

    def _parts(self) -> Iterator[Chunk | Row | Rejected]:
        line, skip, rest = self.opening.line, self.opening.offset, ""
        for block in self.source.blocks(self.encoding):
            text, skip = rest + block[skip:], max(0, skip - len(block))
            if parsed := parse_at_once(text, line, self.opening.header, self.opening.splitter):
                yield parsed.chunk
                line, rest = line + parsed.lines, parsed.rest
            else:
                end = yield from self._row_by_row(text, line, more=True)
                line, rest = line + count_lines(text[:end]), text[end:]
        yield from self._row_by_row(rest, line, more=False)

    def _row_by_row(self, text: str, line: int, *, more: bool) -> Generator[Row | Rejected, None, int]:
        """Read what can be read of the text, and return how far that is."""
        end = 0
        for split in self.opening.splitter.rows(text, line, more=more):
            end = split.end
            if split.fault or "".join(split.cells).strip():
                fault = split.fault or self._fault(split)
                yield Rejected(split.line, fault, split.raw) if fault else Row(split.line, split.cells)
        return end

    def _fault(self, split: Split) -> str | None:
        header, cells = self.opening.header, split.cells
        count = len(header.names)
        if len(cells) != count and (len(cells) != header.width or "".join(cells[count:]).strip()):
            return f"expected {count} cells, found {len(cells)}"
        if len(split.raw) > MAX_FIELD_LENGTH and max(map(len, cells)) > MAX_FIELD_LENGTH:
            return FIELD_TOO_LONG
        return REPEATED_HEADER if header.is_repeated_by(cells) else None


@contextmanager
def write(stream: BinaryIO, layout: Layout) -> Iterator[Sink]:
    dialect = layout.dialect
    encoder = codecs.getincrementalencoder(dialect.encoding)()
    started = False

    def sink(frame: pl.DataFrame, documents: pl.Series | None) -> None:
        nonlocal started
        if not frame.width:
            return
        buffer = None if dialect.encoding == "utf-8" else io.BytesIO()
        (guard(frame) if layout.guard_formulas else frame).write_csv(
            buffer or stream,
            include_bom=dialect.byte_order_mark and not started,
            include_header=not started,
            separator=dialect.delimiter,
            line_terminator=dialect.newline,
            quote_char=dialect.quote or '"',
            quote_style=_quote_style(frame, dialect),
        )
        started = True
        if buffer is None:
            return
        try:
            stream.write(encoder.encode(buffer.getvalue().decode()))
        except UnicodeEncodeError:
            raise TamisError(
                f"a value cannot be written in {dialect.encoding}, the first input's encoding. Put a UTF-8 input first."
            ) from None

    yield sink


def _quote_style(frame: pl.DataFrame, dialect: Dialect) -> Literal["always", "necessary", "never"]:
    if dialect.quote:
        return "always" if dialect.quote_all else "necessary"
    # A file without quotes gets none, unless a value from another input would then break its row.
    breaks_a_row = pl.col(pl.String).str.contains_any([dialect.delimiter, "\r", "\n"]).any()
    return "necessary" if any(column.item() for column in frame.select(breaks_a_row)) else "never"
