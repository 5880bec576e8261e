"""The files of an output folder: their names, their formats, and the checks made before any is replaced."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tamis.errors import TamisError
from tamis.files.outputs.draft import Draft, among
from tamis.files.outputs.manifest import PRIVATE
from tamis.files.outputs.tables import Sink, Table
from tamis.formats import Layout, writer

LEARNED = "learned.toml"
REPORT = "report.html"
REVIEW = "review.csv"


def layouts(data: Layout) -> dict[Table, Layout]:
    """The data comes out as it came in. The tables that people read and fill in are always CSV."""
    people = data.as_format("csv").for_people()
    return {"records": data, "entities": data, "changes": people, "review": people, "rejected": people}


@contextmanager
def table_files(draft: Draft, data: Layout) -> Iterator[Sink]:
    with ExitStack() as files:
        writers = {
            table: files.enter_context(writer(draft.file(table + layout.suffix), layout))
            for table, layout in layouts(data).items()
        }
        yield lambda table, frame, documents: writers[table].write(frame, documents)


def refuse_to_overwrite(folder: Path, data: Layout, inputs: Sequence[Path]) -> None:
    """Inputs are never replaced, nor files that have an output's name in a folder that no run wrote."""
    names = [LEARNED, REPORT, *(table + layout.suffix for table, layout in layouts(data).items())]
    for path in inputs:
        if among(path, [folder / name for name in names]) or (folder / PRIVATE).resolve() in path.resolve().parents:
            raise TamisError(f"{path} is an input, and the output would overwrite it. Name another folder with -o.")
    if not any((folder / sign).exists() for sign in (PRIVATE, LEARNED)):
        for path in (folder / name for name in names):
            if path.exists():
                raise TamisError(f"{path} is not from an earlier run. Move it away, or name another folder with -o.")
