"""Choose the pairs to train on, so that every family of tables counts alike and few easy pairs are wasted on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tamis.arrays import Array, Floats, Ints
from training.examples import Examples
from training.invented.tables import INVENTED

_SHARE_ORIGINAL = 0.4
_HARD_FOR_EACH_DUPLICATE, _LEAST_KEPT = 2.0, 0.03


def table_weights(tables: Sequence[Examples], invented: float) -> Floats:
    """What each pair of each table counts for. An error costs a table's F1 less the more duplicates it has."""
    families = {table.family for table in tables} - {INVENTED}
    stakes = np.array([table.stake for table in tables])
    # Among the tables of one group, a large one counts for more than a small one, but not in proportion.
    sizes, groups = (
        np.sqrt([min(table.facts.records, 400) for table in tables]),
        [(table.family, table.is_original) for table in tables],
    )
    totals: Counter[tuple[str, bool]] = Counter()
    for group, size in zip(groups, sizes, strict=True):
        totals[group] += size
    real = (1 - invented) / max(1, len(families))
    shares = [
        invented if family == INVENTED else real * (_SHARE_ORIGINAL if is_original else 1 - _SHARE_ORIGINAL)
        for family, is_original in groups
    ]
    weights: Floats = shares * sizes / [totals[group] for group in groups] / stakes
    return weights


def draw(
    tables: Sequence[Examples], likeness: Sequence[Array], count: int, invented: float, dice: np.random.Generator
) -> list[tuple[Ints, Floats]]:
    """About so many pairs in all: for each table its chosen pairs, and weights that make up for those left out.

    Of the pairs that are no duplicates, the most alike are the likeliest to be drawn. NaN leaves a pair out.
    """
    weights = [weight * table.counts for table, weight in zip(tables, table_weights(tables, invented), strict=True)]
    wanted = [weight * _hardness(table, alike) for table, weight, alike in zip(tables, weights, likeness, strict=True)]
    scale = count / sum(each.sum() for each in wanted)
    drawn = []
    for weight, each in zip(weights, wanted, strict=True):
        times = np.floor(scale * each + dice.random(len(each))).astype(np.int64)
        chosen = np.repeat(np.arange(len(each)), times)
        drawn.append((chosen, weight[chosen] / each[chosen]))
    return drawn


def _hardness(table: Examples, likeness: Array) -> Floats:
    hardness = np.where(np.isnan(table.labels + likeness), 0.0, 1.0)
    others = np.flatnonzero((table.labels == 0) & (hardness > 0))
    ranks = 1 + np.argsort(np.argsort(-likeness[others], kind="stable"))
    hard = _HARD_FOR_EACH_DUPLICATE * table.stake
    hardness[others] = np.clip(hard / ranks, _LEAST_KEPT, 1)
    return hardness
