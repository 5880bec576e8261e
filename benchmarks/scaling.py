"""What ten times the rows cost, for ordinary customers and for awkward shapes of table."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from benchmarks.harness import ROOT, TAMIS, Row, measure_command
from tamis import generate


def ordinary(rows: int) -> pl.DataFrame:
    return generate.records(rows).drop("entity")


def half_share_a_value(rows: int) -> pl.DataFrame:
    shared = pl.when(pl.int_range(rows) % 2 == 0).then(pl.lit("1 Customs House Quay")).otherwise("street")
    return ordinary(rows).with_columns(street=shared)


def identical(rows: int) -> pl.DataFrame:
    return ordinary(1).drop("id").sample(rows, with_replacement=True).with_row_index("id")


def wide(rows: int) -> pl.DataFrame:
    """Each record has 25 customers' fields side by side."""
    parts = [
        generate.records(rows, seed=part).drop("id", "entity").select(pl.all().name.suffix(f"_{part}"))
        for part in range(25)
    ]
    return pl.concat(parts, how="horizontal").with_row_index("id")


def long_fields(rows: int) -> pl.DataFrame:
    table, rng = ordinary(rows), random.Random(0)
    words = table["last_name"].drop_nulls().to_list()
    return table.with_columns(notes=pl.Series([" ".join(rng.choices(words, k=1500))[:10_000] for _ in range(rows)]))


SHAPES: tuple[tuple[str, Callable[[int], pl.DataFrame], int], ...] = (
    ("Customers", ordinary, 1_000_000),
    ("Half share one address", half_share_a_value, 200_000),
    ("All identical", identical, 100_000),
    ("200 columns", wide, 50_000),
    ("Fields of 10 kB", long_fields, 20_000),
)


def run(scale: float, folder: Path) -> Iterator[Row]:
    source, out = folder / "table.csv", folder / "out"
    measure_command(*TAMIS, "clean", ROOT / "examples" / "customers.csv", "-o", out)  # Compiles, if need be.
    for name, make, size in SHAPES:
        smaller = {}
        for rows in (round(size * scale / 10), round(size * scale)):
            make(rows).write_csv(source)
            for stage in ("values", "dedup"):
                measured = measure_command(*TAMIS, "clean", source, "-o", out, "--stages", stage)
                if (before := smaller.setdefault(stage, measured)) is not measured:
                    time, memory = measured.wall / before.wall, measured.peak_mb / before.peak_mb
                    growth = f"{time:.1f}× the time and {memory:.1f}× the memory"
                    yield Row(f"{name}, {rows:,} rows", f"Tamis {stage}", measured, f"{growth} of a tenth")
