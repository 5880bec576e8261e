"""Points in the CURE paper's set-up: 80 clusters in [0, 500]², in memory beside MiniBatchKMeans, and from files."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import TAMIS, Row, measure_command, measure_function, timed
from tamis import generate
from tamis.arrays import Floats, Ints
from tamis.points import PointSettings, PointSummary, reduce

POINTS = 10_000_000
CLUSTERS = 80
FILE_MEGABYTES = (100, 1_000)
BYTES_PER_ROW = 19.3
RULES: dict[str, dict[str, float]] = {
    "Tamis, k given": {"clusters": CLUSTERS},
    "Tamis, k found": {},
    "Tamis, the paper's rule": {"merge_distance": 20},
}


def run(scale: float, folder: Path) -> Iterator[Row]:
    size = round(POINTS * scale)
    work = f"Summarize, merge and label {size:,} points"
    for tool, rule in RULES.items():
        yield Row(work, tool, measure_function(with_tamis, size, rule))
    yield Row(work, "MiniBatchKMeans, k given", measure_function(with_k_means, size))

    source, output = folder / "points.csv", folder / "out"
    for megabytes in FILE_MEGABYTES:
        rows = round(megabytes * scale * 1e6 / BYTES_PER_ROW)
        write_points(source, rows)
        work = f"Cluster a file of {source.stat().st_size / 1e6:,.0f} MB ({rows:,} rows)"
        walls = []
        for mappers in ("1", "2"):
            options = ("--stages", "points", "--point", "x,y", "--mappers", mappers)
            measured = measure_command(*TAMIS, "clean", source, "-o", output, *options)
            shutil.rmtree(output)
            walls.append(measured.wall)
            gain = f"{walls[0] / walls[1]:.2f} times as fast as one mapper" if len(walls) > 1 else ""
            yield Row(work, f"tamis clean --mappers {mappers}", measured, gain)


def with_tamis(size: int, rule: dict[str, float]) -> dict[str, float]:
    settings = PointSettings.model_validate({"fields": ("x", "y")} | rule)

    def cluster(points: Floats) -> Ints:
        summary = PointSummary(settings)
        summary.add(points)
        return reduce(summary, settings).apply(points)

    points, truth = generated(size)
    cluster(points[:1_000])  # Imports and compiled code are loaded outside the timing, as the peer's are.
    with timed():
        labels = cluster(points)
    return scores(truth, labels)


def with_k_means(size: int) -> dict[str, float]:
    from sklearn.cluster import MiniBatchKMeans

    points, truth = generated(size)
    with timed():
        # compute_labels would label every point a second time.
        model = MiniBatchKMeans(CLUSTERS, batch_size=10_000, compute_labels=False, random_state=0)
        labels = model.fit(points).predict(points)
    return scores(truth, labels)


def generated(size: int) -> tuple[Floats, Ints]:
    frame = pl.concat(generate.points(size, clusters=CLUSTERS))
    return frame.select("x", "y").to_numpy(order="c"), frame["cluster"].to_numpy()


def write_points(path: Path, rows: int) -> None:
    with path.open("wb") as file:
        for index, frame in enumerate(generate.points(rows, clusters=CLUSTERS)):
            frame.drop("cluster").write_csv(file, include_header=index == 0)


def scores(truth: Ints, labels: Ints) -> dict[str, float]:
    from sklearn.metrics import adjusted_rand_score

    some = slice(200_000)
    return {"clusters": len(np.unique(labels[labels >= 0])), "ARI": adjusted_rand_score(truth[some], labels[some])}
