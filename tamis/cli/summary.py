"""The few lines that end a run: what it did, and where to look."""

import shlex
from pathlib import Path

from tamis.cli.printing import columns, counted
from tamis.files.outcome import Outcome
from tamis.files.outputs.folder import Folder
from tamis.files.outputs.names import REPORT
from tamis.files.warnings.results import warnings


def summary(outcome: Outcome, out: Path) -> list[str]:
    counts, config = outcome.counts, outcome.config
    files = {Path(name).stem: str(out / name) for name in Folder(out).manifest().files}
    rows = [(counted(counts.rows, "row"), files["records"])]
    if counts.superseded:
        rows.append((f"{counts.superseded:,} superseded", ""))
    if config.runs("values"):
        rows.append((counted(counts.corrections, "correction"), files["changes"]))
    if config.runs("points"):
        rows.append((f"{counted(counts.clusters, 'cluster')}, {counted(counts.noise, 'outlier')}", ""))
    if config.runs("dedup"):
        found = f"{counted(counts.duplicates, 'duplicate')}, {counted(counts.entities, 'entity', 'entities')}"
        rows.append((found, files["entities"]))
    if counts.decisions:
        rows.append((f"{counted(counts.decisions, 'decision')} followed", str(Folder(out).log())))
    rows.append((counted(counts.reviews, "review"), files["review"]))
    rows.append((counted(counts.rejected, "rejected row"), files["rejected"]))
    further = len(warnings(outcome)) - len(outcome.warnings)
    return [
        f"Cleaned {', '.join(outcome.inputs)}",
        *columns(rows),
        *(f"Note: {warning}" for warning in outcome.warnings),
        f"Report: {out / REPORT}" + (f" ({counted(further, 'warning')})" if further > 0 else ""),
        *([f"Answer the reviews: tamis review {shlex.quote(str(out))}"] if counts.reviews else []),
    ]
