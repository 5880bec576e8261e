"""`tamis audit`, and the same from Python."""

import json

import polars as pl
import pytest

import tamis
from tamis import generate

TABLE = generate.records(600, duplicates=0.3, seed=3)
ENTITY = dict(TABLE.select("id", "entity").iter_rows())


def filled(questions):
    same = pl.col("record").replace_strict(ENTITY) == pl.col("candidate").replace_strict(ENTITY)
    return questions.with_columns(decision=pl.when(same).then(pl.lit("yes")).otherwise(pl.lit("no")))


@pytest.fixture
def questions(desk):
    desk.tamis("clean", desk.write("in.csv", TABLE.drop("entity").write_csv()), "-o", "out")
    assert "100 questions" in desk.tamis("audit", "out")
    return pl.read_csv("out/audit.csv", infer_schema=False)


def test_the_command_and_the_api_ask_the_same_and_estimate_the_same(desk, questions):
    assert list(desk.rows("out/audit.csv")[0]) == list(desk.rows("out/review.csv")[0])
    filled(questions).write_csv("filled.csv")
    told = json.loads(desk.tamis("audit", "out", "filled.csv", "--json"))
    result = tamis.clean(TABLE.drop("entity"))
    assert {name: list(found) for name, found in result.audit(filled(result.audit())).items()} == told
    assert told["precision"][0] > 0.9
    assert "cannot see" in desk.tamis("audit", "out", "filled.csv")


def test_fewer_answers_give_wider_ranges(desk, questions):
    def width(count):
        filled(questions).head(count).write_csv("filled.csv")
        low, _, high = json.loads(desk.tamis("audit", "out", "filled.csv", "--json"))["recall"]
        return high - low

    assert width(3) > width(100)


def test_answers_that_are_not_the_audits_are_refused_and_none_is_overwritten(desk, questions):
    assert "No question of the audit has an answer" in desk.refusal("audit", "out", "out/audit.csv")
    desk.write("own.csv", "record,candidate,decision\nx,y,yes\n")
    assert "not to questions of this run's audit" in desk.refusal("audit", "out", "own.csv")
    filled(questions).write_csv("out/audit.csv")
    assert "holds answers" in desk.refusal("audit", "out")
