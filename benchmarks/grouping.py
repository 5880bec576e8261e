"""Wang's weighted-grouping experiment: rare duplicates, against sorted neighbourhood and Monge's priority queue.

Both baselines make one pass for each of three sort keys, compare the joined fields by edit similarity, and are given
the threshold that suits them best, which only the true answers can tell.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from rapidfuzz.distance import Indel
from scipy.cluster.hierarchy import DisjointSet

from benchmarks.accuracy import pair_scores
from benchmarks.harness import Row, measure_function, timed
from tamis import generate
from tamis.config import Config
from tamis.ledger import Ledger
from tamis.store import Records
from tamis.text.normalise import words

SIZES = ((5_000, 45), (10_000, 110), (15_000, 165))
SORT_KEYS = (("last_name", "first_name"), ("street", "postcode"), ("email", "phone"))
THRESHOLDS = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
WINDOW, QUEUE = 10, 4

Pass = Callable[[list[str], list[int], float, DisjointSet], None]


def run(scale: float, folder: Path) -> Iterator[Row]:
    for rows, duplicates in SIZES:
        rows, duplicates = round(rows * scale), max(1, round(duplicates * scale))
        work = f"{rows:,} records, {duplicates} duplicates"
        yield Row(work, "Tamis", measure_function(with_tamis, rows, duplicates))
        for name in BASELINES:
            yield Row(work, name, measure_function(with_baseline, name, rows, duplicates))


def with_tamis(rows: int, duplicates: int) -> dict[str, float]:
    table = generate.records(rows, duplicates / rows)
    entities_of(table.head(100))  # Loads the compiled kernels.
    with timed():
        found = entities_of(table)
    return pair_scores(table["entity"], found)


def entities_of(table: pl.DataFrame) -> pl.Series:
    ledger = Ledger(Config(stages=("dedup",)))
    rows = ledger.upsert(Records(table.drop("entity"), table["id"]))
    ledger.settle()
    return ledger.result_table(rows)["entity"]


def with_baseline(name: str, rows: int, duplicates: int) -> dict[str, float]:
    table = generate.records(rows, duplicates / rows)
    best = max(THRESHOLDS, key=lambda at: pair_scores(table["entity"], in_passes(table, BASELINES[name], at))["F1"])
    with timed():
        found = in_passes(table, BASELINES[name], best)
    return pair_scores(table["entity"], found) | {"threshold": best}


def in_passes(table: pl.DataFrame, one_pass: Pass, threshold: float) -> pl.Series:
    def joined(*fields: str) -> list[str]:
        return [" ".join(words(" ".join(filter(None, row)))) for row in table.select(fields).iter_rows()]

    texts, groups = joined(*table.drop("id", "entity").columns), DisjointSet(range(table.height))
    for key in SORT_KEYS:
        one_pass(texts, np.argsort(joined(*key), kind="stable").tolist(), threshold, groups)
    return pl.Series([groups[row] for row in range(table.height)])


def sorted_neighbourhood(texts: list[str], order: list[int], threshold: float, groups: DisjointSet) -> None:
    """Compare each record with the few before it."""
    for place, row in enumerate(order):
        for other in order[max(0, place - WINDOW + 1) : place]:
            if Indel.normalized_similarity(texts[row], texts[other]) >= threshold:
                groups.merge(row, other)


def priority_queue(texts: list[str], order: list[int], threshold: float, groups: DisjointSet) -> None:
    """Compare each record with the members of the few clusters that were touched last."""
    queue: list[list[int]] = []
    for row in order:
        alike = (
            cluster
            for cluster in queue
            if any(Indel.normalized_similarity(texts[row], texts[member]) >= threshold for member in cluster)
        )
        home = next(alike, [])
        home.append(row)
        groups.merge(row, home[0])
        queue = [home, *(cluster for cluster in queue if cluster is not home)][:QUEUE]


BASELINES: dict[str, Pass] = {"Sorted neighbourhood": sorted_neighbourhood, "Priority queue": priority_queue}
