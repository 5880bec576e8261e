"""The same facts in other shapes and sizes, so that the matcher learns from the records and not which table it is."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tamis.arrays import Ints
from training.invented.words import Words
from training.labelled import SOURCE, Labelled

_SIZES = (30, 80, 250, 600, 1000, 1500, 2000, 2500)
_FEWEST_REWORDED, _WITHOUT_DUPLICATES = 100, 3


def variants(table: Labelled, count: int, seed: int) -> Iterator[Labelled]:
    for number in range(_WITHOUT_DUPLICATES if table.entities is not None else 0):
        dice = Random(f"{seed} {table.name} cut {number}")
        shuffled = table.take(np.random.default_rng(dice.getrandbits(32)).permutation(table.fields.height))
        cut = _with_fewer_duplicates(shuffled, 0, dice)
        yield replace(
            cut.take(np.arange(min(cut.fields.height, _SIZES[-1]))),
            name=f"{table.name} cut {number}",
            is_original=False,
        )
    for number in range(count):
        dice = Random(f"{seed} {table.name} {number}")
        variant = _part_of(table, dice.choice(_SIZES), dice)
        if table.entities is not None and number % 3 == 0:
            variant = _with_fewer_duplicates(variant, dice.choice([0, 0.03, 0.15, 0.4]), dice)
        fields = variant.fields
        if SOURCE in fields and dice.random() < 0.4:
            fields = fields.drop(SOURCE)
        own = [name for name in fields.columns if name != SOURCE]
        if len(own) > 2 and dice.random() < 0.4:
            fields = fields.drop(dice.sample(own[1:], dice.randint(1, len(own) // 2)))
        name = f"{table.name} {number}"
        yield replace(variant, name=name, fields=disguised(fields, dice), is_original=False)


def disguised(fields: pl.DataFrame, dice: Random) -> pl.DataFrame:
    """Perhaps loosely worded, perhaps with the columns of an event, and perhaps under headers that say nothing."""
    if fields.height >= _FEWEST_REWORDED and dice.random() < 0.3:
        share = dice.uniform(0.1, 0.45)
        fields = pl.DataFrame(
            [column if column.name == SOURCE else _reworded(column, share, dice) for column in fields]
        )
    if dice.random() < 0.2:
        fields = fields.hstack(_events(fields.height, dice).select(pl.exclude(fields.columns)))
    if dice.random() < 0.25:
        fields = fields.rename({name: f"c{place}" for place, name in enumerate(fields.columns) if name != SOURCE})
    return fields


def _reworded(column: pl.Series, share: float, dice: Random) -> pl.Series:
    """Long values lose this share of their words and gain others of the column, and amounts move."""
    values = [(value or "").split() for value in column]
    words = [word for value in values for word in value]
    if len(words) >= 3.5 * sum(map(bool, values)) > 0:
        values = [
            [word for word in value if dice.random() > share]
            + dice.choices(words, k=int(dice.random() * 2 * share * len(value)))
            for value in values
        ]
        return pl.Series(column.name, list(map(" ".join, values)))
    if column.str.contains(r"^\d+\.\d\d$").sum() > len(words) / 2:
        amounts = column.cast(pl.Float64, strict=False) * pl.Series([dice.lognormvariate(0, share) for _ in values])
        return amounts.round(2).cast(pl.String)
    return column


def _part_of(table: Labelled, size: int, dice: Random) -> Labelled:
    """Whole entities, taken at random or else as they come in sorted order, which keeps look-alikes together."""
    groups = table.entities if table.entities is not None else _connected(table)
    if dice.random() < 0.5:
        order = table.fields[:, 0].fill_null("").arg_sort().to_numpy()
        order = np.roll(order, dice.randrange(len(order)))
    else:
        order = np.random.default_rng(dice.getrandbits(32)).permutation(len(groups))
    met = groups[order][np.sort(np.unique(groups[order], return_index=True)[1])]
    chosen = met[: max(4, np.searchsorted(np.cumsum(np.bincount(groups)[met]), size))]
    return table.take(np.flatnonzero(np.isin(groups, chosen))[: 2 * size])


def _connected(table: Labelled) -> Ints:
    assert table.pairs is not None
    count = table.fields.height
    graph = coo_array((np.ones(len(table.pairs)), tuple(table.pairs[:, :2].T)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _with_fewer_duplicates(table: Labelled, share: float, dice: Random) -> Labelled:
    assert table.entities is not None
    is_kept = np.array([dice.random() < share for _ in table.entities])
    is_kept[np.unique(table.entities, return_index=True)[1]] = True
    return table.take(np.flatnonzero(is_kept))


def _events(count: int, dice: Random) -> pl.DataFrame:
    words, start = Words(dice), datetime(2021, 1, 1)
    staff, phrases = (
        [words.person() for _ in range(dice.randint(3, 12))],
        [words.phrase(2, 5) for _ in range(dice.randint(6, 60))],
    )
    first = dice.randrange(10**5)
    makers = {
        dice.choice(["invoice", "ticket", "ref"]): lambda row: f"T{dice.randrange(10**6):06}",
        dice.choice(["row", "customer_no"]): lambda row: str(first + row),
        dice.choice(["created", "visited"]): lambda row: (
            f"{start + timedelta(minutes=dice.randrange(10**6)):%Y-%m-%d %H:%M}"
        ),
        dice.choice(["updated", "signed_up"]): lambda row: f"{start + timedelta(days=dice.randrange(900)):%d/%m/%Y}",
        dice.choice(["total", "paid"]): lambda row: f"{dice.lognormvariate(3, 1.2):.2f}",
        dice.choice(["stage", "tier"]): lambda row: dice.choice(["new", "new", "won", "lost", "waiting"]),
        dice.choice(["newsletter", "active"]): lambda row: dice.choice(["true", "false"]),
        dice.choice(["owner", "handled_by"]): lambda row: dice.choice(staff),
        dice.choice(["comment", "subject"]): lambda row: ". ".join(dice.sample(phrases, dice.randrange(3))),
    }
    return pl.DataFrame(
        {name: list(map(makers[name], range(count))) for name in dice.sample(list(makers), dice.randint(1, 6))}
    )
