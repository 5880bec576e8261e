"""The table of spellings.csv: each cluster of spellings with its counts. An edited copy is a table of decisions."""

import hashlib
from pathlib import Path

import polars as pl

from tamis.values import ValueModel, clusters_of

_COLUMNS = pl.Schema(
    dict.fromkeys(("field", "proposal", "value"), pl.String)
    | {"count": pl.Int64}
    | dict.fromkeys(("why", "decision"), pl.String)
)


def spellings_table(model: ValueModel | None) -> pl.DataFrame:
    """The decision is yes for what is corrected, and blank for a cluster's centre and for what is only proposed."""
    rows: list[tuple[str, str, str, int, str | None, str | None]] = []
    for cluster in clusters_of(model) if model else ():
        rows.append((cluster.field, cluster.centre, cluster.centre, cluster.records, None, None))
        rows += [
            (cluster.field, cluster.centre, value, count, why, "yes" if is_corrected else None)
            for value, count, why, is_corrected in cluster.variants
        ]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def digest_of(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
