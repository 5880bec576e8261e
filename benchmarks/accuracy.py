"""Pairwise precision and recall of entities against the true ones."""

from pathlib import Path

import polars as pl


def pair_scores(truth: pl.Series, found: pl.Series) -> dict[str, float]:
    table = pl.DataFrame({"truth": truth, "found": found})

    def pairs(*columns: str) -> int:
        sizes = table.group_by(columns).len()["len"].cast(pl.Int64)
        return int((sizes * (sizes - 1) // 2).sum())

    right, real, claimed = pairs("truth", "found"), pairs("truth"), pairs("found")
    return {
        "precision": right / max(1, claimed),
        "recall": right / max(1, real),
        "F1": 2 * right / max(1, real + claimed),
    }


def scores_of_file(truth: pl.DataFrame, path: Path, column: str) -> dict[str, float]:
    """Score a CSV file that has `id` and the found entity in `column`, in any order of rows."""
    found = pl.read_csv(path, columns=["id", column], infer_schema=False).rename({column: "found"})
    both = truth.select("id", "entity").join(found, on="id")
    return pair_scores(both["entity"], both["found"])
