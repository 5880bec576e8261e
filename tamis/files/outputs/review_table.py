"""The table of review.csv: the open questions about pairs and about values, those that teach most first."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from tamis.arrays import Ints
from tamis.files.outputs.tables import SCORE_DIGITS
from tamis.ledger import Ledger, Views
from tamis.nested import Json
from tamis.series import values_of

EXPLAINED = 2_000
"""Pairs after so many are listed without their reasons, which are slow to word and which nobody would get to."""

_TEXT_LENGTH = 300
_COLUMNS = pl.Schema(
    dict.fromkeys(("review", "kind", "record", "candidate", "field", "value", "proposal"), pl.String)
    | {"score": pl.Float64}
    | dict.fromkeys(("why", "decision", "record_text", "candidate_text"), pl.String)
)


class ReviewTable:
    def __init__(self, about_values: list[Json]) -> None:
        self.about_values = about_values
        self._examples: dict[tuple[str, str], Json] = {}

    @property
    def lacks_examples(self) -> bool:
        return len(self._examples) < len(self.about_values)

    def find_examples(self, fields: pl.DataFrame, keys: Callable[[], pl.Series]) -> None:
        """Note the first record that holds each value in question."""
        wanted: dict[str, list[str]] = {}
        for question in self.about_values:
            if question["field"] in fields and (question["field"], question["value"]) not in self._examples:
                wanted.setdefault(question["field"], []).append(question["value"])
        for field, values in wanted.items():
            held = values_of(fields, field).str.strip_chars()
            rows = held.is_in(values).arg_true()
            rows = rows.filter(held[rows].is_first_distinct())
            for key, record in zip(keys()[rows] if len(rows) else (), fields[rows].to_dicts(), strict=True):
                self._examples[field, record[field].strip()] = {"record": key, "record_text": _text(record)}

    def table(self, ledger: Ledger | None, entities: Ints | None = None) -> pl.DataFrame:
        """Priorities of the two kinds cannot be compared, so the kinds take turns.

        With `entities`, it holds only the questions about those, and about the values that have an example.
        """
        values = [
            question | {"review": question["id"]} | self._examples.get((question["field"], question["value"]), {})
            for question in self.about_values
        ]
        if entities is not None:
            values = [question for question in values if "record" in question]
        kinds = [_pairs(ledger, entities) if ledger is not None else [], values]
        ranked = pl.concat([_framed(kind).with_row_index("rank") for kind in kinds])
        return ranked.sort("rank", maintain_order=True).drop("rank").with_columns(pl.col("score").round(SCORE_DIGITS))


def _pairs(ledger: Ledger, entities: Ints | None) -> list[Json]:
    views = Views(ledger)
    rows = views.open_reviews()
    if entities is not None:
        ends = rows, ledger.results(rows)["candidate"].astype(np.int64)
        rows = rows[np.isin([ledger.results(end)["entity"] for end in ends], entities).any(axis=0)]
    explained = [
        review
        | {"review": review["id"]}
        | {f"{side}_text": _text(review[f"{side}_fields"]) for side in ("record", "candidate")}
        for review in views.reviews(rows[:EXPLAINED])
    ]
    rest = rows[EXPLAINED:]
    results = ledger.results(rest)
    candidates = results["candidate"].astype(np.int64)
    return explained + [
        {
            "review": views.review_id(record, other),
            "kind": "duplicate",
            "record": record,
            "candidate": other,
            "score": score,
        }
        for record, other, score in zip(
            ledger.keys(rest), ledger.keys(candidates), results["candidate_score"].tolist(), strict=True
        )
    ]


def blind_questions(ledger: Ledger, pairs: Ints) -> pl.DataFrame:
    """Pairs of rows as questions, without the score and its reasons, which would sway the answers."""
    views, (rows, others) = Views(ledger), pairs.T
    sides = zip(ledger.keys(rows), ledger.keys(others), ledger.flat(rows), ledger.flat(others), strict=True)
    return _framed(
        [
            {
                "review": views.review_id(record, candidate),
                "kind": "duplicate",
                "record": record,
                "candidate": candidate,
            }
            | {"record_text": _text(ours), "candidate_text": _text(theirs)}
            for record, candidate, ours, theirs in sides
        ]
    )


def _framed(reviews: list[Json]) -> pl.DataFrame:
    return pl.DataFrame({name: [review.get(name) for review in reviews] for name in _COLUMNS}, _COLUMNS)


def _text(fields: Mapping[str, str | None]) -> str:
    """A record in one cell, so that a question can be answered from the file alone."""
    text = " · ".join(" ".join(value[:_TEXT_LENGTH].split()) for value in fields.values() if value)
    return text if len(text) <= _TEXT_LENGTH else text[: _TEXT_LENGTH - 1] + "…"
