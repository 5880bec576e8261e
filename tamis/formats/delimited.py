"""CSV and TSV. A block of text that is provably well formed goes to polars whole; any other is read row by row."""

import codecs
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import polars as pl

from tamis.errors import TamisError
from tamis.formats.cells import Split, count_lines
from tamis.formats.chunks import Chunk, Rejected, Row, Table, gather
from tamis.formats.dialects import Opening, read_opening
from tamis.formats.formulas import guard
from tamis.formats.header import REPEATED_HEADER
from tamis.formats.layout import Layout
from tamis.formats.settings import FileSettings
from tamis.formats.source import BYTE_ORDER_MARK, Source
from tamis.formats.writing import Sink
from tamis.nested import FIELD_TOO_LONG, MAX_FIELD_LENGTH


def read(source: Source, settings: FileSettings) -> Table:
    blocks = source.blocks(settings.encoding)
    opening = read_opening("".join(islice(blocks, 2)), settings, source)  # The first may be one line of a title.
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
            end = self._end_of_whole_rows(text)
            if chunk := self._at_once(text[:end], line):
                yield chunk
                line += text.count("\n", 0, end)
            else:
                end = yield from self._row_by_row(text, line, more=True)
                line += count_lines(text[:end])
            rest = text[end:]
        yield from self._row_by_row(rest, line, more=False)

    def _end_of_whole_rows(self, text: str) -> int:
        """The end of the text, or of the last line before a quoted cell that goes on in the next block."""
        quote, end = self.opening.dialect.quote, len(text)
        quotes = text.count(quote) if quote and quote in text else 0
        while quotes % 2:
            start = text.rfind("\n", 0, text.rfind(quote, 0, end)) + 1
            quotes, end = quotes - text.count(quote, start, end), start
        return end if len(text) - end < MAX_FIELD_LENGTH else 0

    def _at_once(self, text: str, line: int) -> Chunk | None:
        """The chunk that `_row_by_row` would give, or None if there is anything in the text for it to judge."""
        header, splitter = self.opening.header, self.opening.splitter
        if not text or not header.names or splitter.spaced or not self._is_well_quoted(text):
            return None
        try:
            cells = pl.read_csv(
                ("\n" + text).encode(),  # The line end keeps polars from taking the start for a mark or a magic number.
                skip_lines=1,
                has_header=False,
                separator=splitter.delimiter,
                quote_char=splitter.quote or None,
                schema={str(index): pl.String for index in range(header.width)},
                null_values="",
            )
        except pl.exceptions.PolarsError:
            return None

        has_quotes = bool(splitter.quote) and splitter.quote in text
        quoted_delimiters = _count(cells, splitter.delimiter).sum() if has_quotes else 0
        no_row_is_short = text.count(splitter.delimiter) - quoted_delimiters == cells.height * (header.width - 1)
        if not no_row_is_short or self._needs_judging(cells):
            return None
        lines = pl.int_range(line, line + cells.height, eager=True)
        if has_quotes and text.count("\n") > cells.height:
            breaks = _count(cells, "\n")
            spanning = cells.filter(breaks > 0).fill_null("").iter_rows()
            if any(splitter.swallows_rows(splitter.delimiter.join(row)) for row in spanning):
                return None
            lines += breaks.cum_sum() - breaks
        fields = cells.select(pl.nth(index).alias(name) for index, name in enumerate(header.names))
        return Chunk(fields, lines.alias("line"))

    def _is_well_quoted(self, text: str) -> bool:
        """Whether quotes only ever enclose whole cells, and lines end in LF or CRLF."""
        delimiter, quote = f"\\x{ord(self.opening.dialect.delimiter):02x}", self.opening.dialect.quote
        if not quote or quote not in text:
            return "\r" not in text or text.count("\r") == text.count("\r\n")
        cell = rf"{quote}(?:[^{quote}\r]|{quote}{quote}|\r\n)*{quote}|[^{quote}{delimiter}\r\n]*"
        return bool(pl.Series([text]).str.contains(rf"\A(?:(?:{cell})(?:{delimiter}|\r?\n))*\z").item())

    def _needs_judging(self, cells: pl.DataFrame) -> bool:
        """Whether some row may be empty, the header again, or too long, or has a value in a column with no name."""
        header = self.opening.header
        if any(cells[name].is_not_null().any() for name in cells.columns[len(header.names) :]):
            return True
        if any((column.str.len_bytes() > MAX_FIELD_LENGTH).any() for column in cells):
            return True
        first_names = [(header.cells or [""])[0].strip(), ""]
        suspects = cells.filter(pl.first().fill_null("").str.strip_chars().is_in(first_names))
        if suspects.is_empty():
            return False
        joined = suspects.select(pl.concat_str(pl.all().str.strip_chars(), ignore_nulls=True)).to_series()
        return joined.is_in(["", "".join(cell.strip() for cell in header.cells)]).any()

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


def _count(cells: pl.DataFrame, character: str) -> pl.Series:
    """How often each row holds the character."""
    counts = pl.all().str.count_matches(character, literal=True)
    return cells.select(pl.sum_horizontal(counts).cast(pl.Int64)).to_series()


@contextmanager
def write(stream: BinaryIO, layout: Layout) -> Iterator[Sink]:
    dialect = layout.dialect
    encoder = codecs.getincrementalencoder(dialect.encoding)()
    started = False

    def sink(frame: pl.DataFrame, documents: pl.Series | None) -> None:
        nonlocal started
        if not frame.width:
            return
        text = (guard(frame) if layout.guard_formulas else frame).write_csv(
            include_header=not started,
            separator=dialect.delimiter,
            line_terminator=dialect.newline,
            quote_char=dialect.quote or '"',
            quote_style="always" if dialect.quote_all else "necessary",
        )
        try:
            stream.write(encoder.encode(BYTE_ORDER_MARK + text if dialect.byte_order_mark and not started else text))
        except UnicodeEncodeError:
            raise TamisError(
                f"a value cannot be written in {dialect.encoding}, the first input's encoding. Put a UTF-8 input first."
            ) from None
        started = True

    yield sink
