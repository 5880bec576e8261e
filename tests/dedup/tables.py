"""Run the engine on small tables, written with `|` between the cells. All names are invented."""

import numpy as np
import polars as pl

from benchmarks.accuracy import pair_scores
from tamis.dedup import Deduplicator, DedupSettings


def table(text):
    header, *rows = ([cell.strip() for cell in line.split("|")] for line in text.strip().splitlines())
    return pl.DataFrame(rows, schema=header, orient="row")


def resolved(fields, /, sources=None, **settings):
    engine = Deduplicator(DedupSettings(**settings), one_per_source=sources is not None)
    engine.add(fields, sources=None if sources is None else pl.Series(sources))
    engine.resolve()
    return engine


def entities(engine, rows):
    return engine.standings(np.array(rows))["entity"].to_list()


def letters(labels):
    """A partition as letters in order of first appearance: `[7, 7, 2]` is "aab"."""
    names = {}
    return "".join(names.setdefault(label, chr(ord("a") + len(names))) for label in labels)


def questions(engine, rows):
    candidates = engine.standings(np.array(rows))["candidate"]
    return {frozenset((row, other)) for row, other in zip(rows, candidates, strict=True) if other >= 0}


def precision_and_recall(truth, found):
    scores = pair_scores(pl.Series(truth), pl.Series(found))
    return scores["precision"], scores["recall"]
