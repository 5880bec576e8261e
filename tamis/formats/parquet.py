"""Parquet. Typed columns are read as text and written back in their own types; nested ones go by way of JSON."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from tamis import nested
from tamis.formats import dtypes
from tamis.formats.chunks import Chunk, Spool, Table, rows_in_a_chunk
from tamis.formats.documents import Flattener, records
from tamis.formats.layout import Layout, Shape
from tamis.formats.settings import FileSettings
from tamis.formats.source import Source
from tamis.formats.writing import Sink


def read(source: Source, settings: FileSettings) -> Table:
    with _reading(source):
        schema = pl.scan_parquet(source.path, glob=False).collect_schema()
    if len(schema) > nested.MAX_FIELDS:
        raise source.error(f"{nested.TOO_WIDE}. Leave out the columns that you do not need.")
    types = {name: dtype for name, dtype in schema.items() if dtype != pl.String}
    if not any(dtype.is_nested() for dtype in types.values()):
        shapes = {name: Shape((name,), dtypes.is_literal(dtype)) for name, dtype in types.items()}
        return Table(Layout("parquet", tuple(schema), shapes=shapes, types=types), _FlatChunks(source, schema))

    flattener = Flattener(source)
    chunks = Spool(flattener.chunks(enumerate(_documents(source, schema), 1)))
    shapes = flattener.shapes
    seen = {shape.keys[0] for shape in shapes.values()}
    shapes |= {name: Shape((name,)) for name in schema if name not in seen}
    places: dict[str | int, int] = {name: place for place, name in enumerate(schema)}
    columns = sorted(shapes, key=lambda column: places[shapes[column].keys[0]])
    return Table(Layout("parquet", tuple(columns), shapes=shapes, types=types), chunks)


@dataclass(frozen=True)
class _FlatChunks:
    source: Source
    schema: pl.Schema

    def __iter__(self) -> Iterator[Chunk]:
        row = 1
        as_text = [dtypes.to_text(pl.nth(place), dtype) for place, dtype in enumerate(self.schema.values())]
        for fields in _batches(self.source, as_text):
            for name, column in fields.to_dict().items():
                if _has_too_long_a_value(column.alias("value")):
                    raise self.source.error(f"in column {name!r}, {nested.FIELD_TOO_LONG}. Leave it out.")
            yield Chunk(fields, pl.int_range(row, row + fields.height, eager=True).alias("line"))
            row += fields.height


def _has_too_long_a_value(column: pl.Series) -> bool:
    """Count characters only where the bytes are too many, and stop at the first: one value may fill every row."""
    suspects = (column.str.len_bytes() > nested.MAX_FIELD_LENGTH).arg_true()
    return any(len(column[row]) > nested.MAX_FIELD_LENGTH for row in suspects)


def _documents(source: Source, schema: pl.Schema) -> Iterator[str]:
    for batch in _batches(source, [dtypes.to_json_type(pl.nth(n), dtype) for n, dtype in enumerate(schema.values())]):
        yield from batch.to_struct().struct.json_encode()


def _batches(source: Source, columns: list[pl.Expr]) -> Iterator[pl.DataFrame]:
    with _reading(source):
        table = pl.scan_parquet(source.path, glob=False).select(columns)
        yield from table.collect_batches(chunk_size=rows_in_a_chunk(len(columns)))


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise source.error("this is not a Parquet file, or it is damaged. Copy or export it again.") from None


@contextmanager
def write(stream: BinaryIO, layout: Layout) -> Iterator[Sink]:
    """Park the frames until all are seen: a column gets its type back only if every value still fits it."""
    with tempfile.TemporaryDirectory(prefix="tamis-") as folder:
        parts: list[Path] = []

        def sink(frame: pl.DataFrame, documents: pl.Series | None) -> None:
            parts.append(Path(folder, str(len(parts))))
            _with_nested_columns(frame, documents, layout).write_ipc(parts[-1], compression="lz4")

        yield sink
        table = pl.scan_ipc(parts, glob=False) if parts else pl.LazyFrame()
        columns = enumerate(table.collect_schema().items())
        typed = [_typed(table, pl.nth(place), held, layout.types.get(name)) for place, (name, held) in columns]
        table.select(typed).sink_parquet(stream)


def _typed(table: pl.LazyFrame, column: pl.Expr, held: pl.DataType, wanted: pl.DataType | None) -> pl.Expr:
    if wanted is None or held == wanted:
        return column
    typed = dtypes.from_json_type(column, wanted) if held.is_nested() else dtypes.from_text(column, wanted)
    try:
        table.select(typed.null_count()).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return column
    return typed


def _with_nested_columns(frame: pl.DataFrame, documents: pl.Series | None, layout: Layout) -> pl.DataFrame:
    """The frame with the fields that came from one struct or list gathered into that column again."""
    homes = {column: _nested_home(layout.shape(column).keys, layout) for column in frame.columns}
    schema = {home: dtypes.json_type(layout.types[home]) for home in homes.values() if home}
    if not schema:
        return frame
    texts = pl.Series([nested.dumps(record).decode() for record in records(frame, documents, layout)], dtype=pl.String)
    gathered = texts.str.json_decode(pl.Struct(schema)).struct.unnest()
    return pl.DataFrame({home or column: gathered[home] if home else frame[column] for column, home in homes.items()})


def _nested_home(keys: nested.Keys, layout: Layout) -> str | None:
    """The nested column that has a place for the field at these keys, if one has."""
    home = str(keys[0])
    dtype: Any = layout.types.get(home)
    if dtype is None or not dtype.is_nested():
        return None
    for key in keys[1:]:
        dtype = dtype.to_schema().get(str(key)) if isinstance(dtype, pl.Struct) else dtypes.item_type(dtype)
    return None if dtype is None else home
