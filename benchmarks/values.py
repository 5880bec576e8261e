"""Values: a column of invented company names with typos, beside string_grouper, and a table of mostly unique values."""

import gc
import random
import string
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.harness import Row, measure_function, timed
from tamis import generate
from tamis.values import ValueSettings, ValueSummary, corrected, reduce

ROWS = 1_000_000
SPELLINGS_PER_ROW = 0.1
RIGHT_PER_SPELLING = 0.2
TRADES = ("Foods", "Freight", "Holdings", "Motors", "Partners", "Systems", "Textiles", "Works")


def run(scale: float, folder: Path) -> Iterator[Row]:
    rows, source = round(ROWS * scale), folder / "companies.parquet"
    for size in (rows // 10, rows):
        table = companies(size)
        table.write_parquet(source)
        work = f"Correct {size:,} rows with {table['written'].n_unique():,} spellings"
        yield Row(work, "Tamis", measure_function(with_tamis, source))
    yield Row(work, "string_grouper", measure_function(with_string_grouper, source))
    yield Row(f"Correct {rows:,} customer records of 8 fields", "Tamis", measure_function(customers, rows))


def companies(rows: int) -> pl.DataFrame:
    """Names with Zipf's frequencies, as `right` and as `written`. Typos are added until there are enough spellings."""
    rng = random.Random(0)
    spellings = round(rows * SPELLINGS_PER_ROW)
    syllables = [start + vowel + end for start in "bdfghklmnprstvz" for vowel in "aeiou" for end in ("", "l", "n", "r")]
    names = [
        f"{''.join(rng.choices(syllables, k=3)).title()} {rng.choice(TRADES)}"
        for _ in range(round(spellings * RIGHT_PER_SPELLING))
    ]
    right = rng.choices(names, [1 / (rank + 50) for rank in range(len(names))], k=rows)
    written, seen = list(right), set(right)
    for row, name in enumerate(right):
        if len(seen) >= spellings:
            break
        written[row] = typo(name, rng)
        seen.add(written[row])
    return pl.DataFrame({"right": right, "written": written}).sample(fraction=1, shuffle=True, seed=0)


def typo(name: str, rng: random.Random) -> str:
    at, letter = rng.randrange(len(name) - 1), rng.choice(string.ascii_lowercase)
    head, key, tail = name[:at], name[at], name[at + 1 :]
    return rng.choice([head + tail, head + letter + tail, head + letter + key + tail, head + tail[0] + key + tail[1:]])


def changes_in(fields: pl.DataFrame) -> pl.DataFrame:
    gc.set_threshold(100_000)  # As the `tamis` command does.
    settings = ValueSettings()
    summary = ValueSummary(settings)
    summary.add(fields)
    return reduce(summary, settings).apply(fields)


def with_tamis(source: str) -> dict[str, float]:
    table = pl.read_parquet(source)
    fields = table.select("written")
    with timed():
        result = corrected(fields, changes_in(fields))["written"]
    return scores(table, result)


def with_string_grouper(source: str) -> dict[str, float]:
    """It groups the distinct spellings alone, at its default similarity, and each group takes its commonest."""
    import pandas as pd
    from string_grouper import group_similar_strings

    table = pl.read_parquet(source)
    with timed():
        spellings = table["written"].value_counts(sort=True)["written"].to_list()
        centres = group_similar_strings(pd.Series(spellings), ignore_index=True, group_rep="first")
        result = table["written"].replace_strict(spellings, centres.tolist())
    return scores(table, result)


def scores(table: pl.DataFrame, result: pl.Series) -> dict[str, float]:
    changed, wrong = result != table["written"], table["right"] != table["written"]
    mended = int((changed & (result == table["right"])).sum())
    return {
        "precision": mended / max(1, int(changed.sum())),
        "F1": 2 * mended / (int(changed.sum()) + int(wrong.sum())),
    }


def customers(rows: int) -> dict[str, int]:
    fields = generate.records(rows).drop("id", "entity")
    with timed():
        changes = changes_in(fields)
    return {"corrections": changes.height}
