"""The review page's server with a short and a long backlog, and the report's share of a large run."""

import asyncio
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from benchmarks.harness import Row, measure_function, timed
from tamis import generate
from tamis.config import Config
from tamis.files.report.page import write_report
from tamis.files.review.backend import FolderBackend
from tamis.files.run import Request, preview
from tamis.files.run import run as clean
from tamis.web.app import add_routes

BACKLOGS = (1_000, 100_000)
ANSWERS = 100
REPORTED_ROWS = 1_000_000


def run(scale: float, folder: Path) -> Iterator[Row]:
    for backlog in BACKLOGS:
        pairs = max(2 * ANSWERS, round(backlog * scale))
        work = f"Answer {ANSWERS} reviews over HTTP, in a file of {pairs:,} doubtful pairs"
        yield Row(work, "tamis review", measure_function(answering, pairs, folder))
    rows = round(REPORTED_ROWS * scale)
    yield Row(f"Write report.html for {rows:,} rows", "Tamis", measure_function(reporting, rows, folder))


def answering(pairs: int, folder: str) -> dict[str, float]:
    """Everyone is entered twice, and the evidence is so discounted that no pair merges by itself."""
    people = generate.records(pairs, duplicates=0).drop("entity", "id")
    source, out = Path(folder, "pairs.csv"), Path(folder, f"out-{pairs}")
    pl.concat([people, people.with_columns(email=None)]).write_csv(source)
    doubting = {"merge_at": 1, "review_at": 0.3, "fields": {name: {"weight": 0.35} for name in people.columns}}
    clean(Request(Config.model_validate({"stages": ["dedup"], "dedup": doubting}), [source]), out)
    backend = FolderBackend(out)
    backlog = len(backend.priorities)
    with timed():
        seconds = asyncio.run(_answer(backend))
    return {"open reviews": backlog, "median ms from key to question": round(1000 * statistics.median(seconds), 1)}


async def _answer(backend: FolderBackend) -> list[float]:
    app, seconds = web.Application(), []
    add_routes(app, backend)
    async with TestClient(TestServer(app), raise_for_status=True) as client:
        for _ in range(ANSWERS):
            start = time.perf_counter()
            review = (await (await client.post("/api/next", json={"page": "benchmark"})).json())["review"]
            pair = {side: review[side]["key"] for side in ("record", "candidate")}
            decisions = [{"kind": "duplicate", "decision": "yes", **pair}]
            await client.post(
                "/api/decisions", json={"who": "benchmark", "review": review["id"], "decisions": decisions}
            )
            seconds.append(time.perf_counter() - start)
    return seconds


def reporting(rows: int, folder: str) -> dict[str, float]:
    source, report = Path(folder, "records.csv"), Path(folder, "report.html")
    generate.records(rows).drop("entity").write_csv(source)
    outcome = preview(Request(Config(), [source]))
    with timed():
        write_report(report, outcome)
    return {"kB": round(report.stat().st_size / 1000)}
