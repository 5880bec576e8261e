"""Writing a table in the form that a layout describes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tamis.errors import TamisError
from tamis.formats.detection import module_for
from tamis.formats.layout import Layout

Sink = Callable[[pl.DataFrame, pl.Series | None], None]
"""What each format's `write(stream, layout)` yields: it takes the arguments of `Writer.write`."""


@dataclass(frozen=True)
class Writer:
    _sink: Sink

    def write(self, frame: pl.DataFrame, documents: pl.Series | None = None) -> None:
        """Append rows. Every frame has the same columns. Formats that nest lay each row over its document."""
        self._sink(frame, documents)


@contextmanager
def writer(path: Path, layout: Layout) -> Iterator[Writer]:
    try:
        with path.open("wb") as stream, module_for(layout.format).write(stream, layout) as sink:
            yield Writer(sink)
    except OSError as error:
        raise TamisError(f"{path} cannot be written: {error.strerror or error}.") from None
