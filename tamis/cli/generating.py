"""The commands that invent data."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast, get_args

from typer import Option, Typer

from tamis.cli.options import Format, example
from tamis.errors import TamisError

if TYPE_CHECKING:
    import polars as pl

commands = Typer(
    help="Invent records or points to try Tamis on.",
    epilog=example("tamis generate records -o customers.csv", "tamis generate points -o points.csv"),
    no_args_is_help=True,
)

Size = Annotated[int, Option("--size", "-n", metavar="N", help="How many rows.")]
Out = Annotated[
    Path | None,
    Option("--out", "-o", metavar="FILE", help="Its extension sets the format. CSV is printed if not given."),
]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same data.")]
Truth = Annotated[bool, Option("--truth", help="Add the right answer as a last column. Remove it before cleaning.")]


@commands.command("records", epilog=example("tamis generate records --size 5000 -o customers.csv"))
def records(
    size: Size = 1_000,
    duplicates: Annotated[float, Option(metavar="SHARE", help="The share of rows that repeat a person.")] = 0.1,
    out: Out = None,
    seed: Seed = 0,
    truth: Truth = False,
) -> None:
    """Invented customers, with typing errors, households and duplicates."""
    from tamis import generate

    frame = generate.records(size, duplicates, seed)
    _write([frame if truth else frame.drop("entity")], out)


@commands.command(
    "points", epilog=example("tamis generate points --size 100000 --clusters 80 --field 500 -o points.csv")
)
def points(
    size: Size = 10_000,
    dimensions: Annotated[int, Option(metavar="D", help="The columns are x, y, z, or x1, x2, ... past three.")] = 2,
    clusters: Annotated[int, Option(metavar="K", help="How many clusters.")] = 80,
    field: Annotated[float, Option(metavar="WIDTH", help="Coordinates run from 0 to this.")] = 500.0,
    out: Out = None,
    seed: Seed = 0,
    truth: Truth = False,
) -> None:
    """Points in separate round clusters."""
    from tamis import generate

    frames = generate.points(size, dimensions, clusters, field, seed)
    _write((frame if truth else frame.drop("cluster") for frame in frames), out)


def _write(frames: Iterable["pl.DataFrame"], out: Path | None) -> None:
    from tamis.formats import Layout, writer

    if out is None or str(out) == "-":
        for number, frame in enumerate(frames):
            sys.stdout.write(frame.write_csv(include_header=number == 0))
        return
    format = out.suffix.lower().removeprefix(".")
    if format not in get_args(Format):
        raise TamisError(f"{out}: expected a name that ends in one of {', '.join(get_args(Format))}.")
    with writer(out, Layout().as_format(cast(Format, format))) as table:
        for frame in frames:
            table.write(frame)
