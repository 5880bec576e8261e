"""Fields that hold merges back, although they may be about the row and not about the thing that it describes.

A large file shows which fields duplicates differ in. In a small one, a row number or an amount sends all to review.
"""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from tamis.ledger import Ledger, Views
from tamis.series import values_of

_QUESTIONS = 2_000  # The first so many are looked at.
_FIGURES = ("number", "date", "code")
_FEWEST_HELD = 3
_SAMPLED, _CHECKED = 1_000, 100_000
_FEWEST_NUMBERED = 3
_NEARLY_ALL = 0.9  # The rest may be a footer, or the start of another source.


def about_held_merges(ledger: Ledger, columns: Sequence[str]) -> Iterator[str]:
    config, model, rows = ledger.config, ledger.dedup_model, Views(ledger).open_reviews()[:_QUESTIONS]
    explanations = ledger.explain(rows, ledger.results(rows)["candidate"])
    causes = Counter(name for explanation in explanations for name in explanation.held_by)
    for field in model.fields if model and causes else ():
        name, held = field.name, causes[field.name]
        if not held or name in config.dedup.fields or field.columns != (name,):
            continue
        cause = f'A difference in "{name}" holds back {held:,} of the merges for review.'
        first = ledger.rows()[:_CHECKED]
        values, sources = values_of(ledger.originals(first, [name]), name), ledger.labels("source", first)
        if (config.id or "id") not in columns and _numbers_the_rows(values, sources):
            yield f"{cause} If it only numbers the rows, run again with --id {shlex.quote(name)}."
        elif field.kind in _FIGURES and held >= max(_FEWEST_HELD, len(ledger) - len(ledger.entities())):
            yield f'{cause} If duplicates can differ in it, set decisive = false under [dedup.fields."{name}"].'


def _numbers_the_rows(column: pl.Series, sources: pl.Series | None) -> bool:
    """Whether no value comes twice in a source, and nearly all the first are numbers in order or without gaps."""
    first = column.head(_SAMPLED).str.strip_chars()
    numbers = first.str.extract(r"^\D{0,8}([0-9]{1,18})$").drop_nulls().cast(pl.Int64).to_numpy()
    if len(numbers) < max(_FEWEST_NUMBERED, _NEARLY_ALL * len(first)):
        return False
    steps = np.diff(numbers)
    counts_on = max((steps > 0).mean(), (steps < 0).mean()) >= _NEARLY_ALL or np.ptp(numbers) < 2 * len(column)
    values = pl.DataFrame({"value": column, "source": sources}).drop_nulls("value")
    return bool(counts_on) and not values.is_duplicated().any()
