"""A record that says which others it is not."""

import json
from pathlib import Path

import pandas as pd
import pytest

import tamis

NORA = {"name": "Nora Aldous", "email": "nora@example.com"}
TABLE = "id,name,email,_not_duplicate_of\n1,Nora Aldous,nora@example.com,\n2,Nora Aldous,nora@example.com,{}\n"


@pytest.mark.parametrize(("other", "entities"), [("1", 2), (" 1 ", 2), ("", 1), ("2", 1)])
def test_a_record_is_kept_apart_from_the_one_it_names(desk, other, entities):
    assert "Note" not in desk.tamis("clean", desk.write("in.csv", TABLE.format(other)), "-o", "out")
    assert len(desk.rows("out/entities.csv")) == entities
    assert "_not_duplicate_of" not in desk.rows("out/records.csv")[0]
    assert ("are apart" in desk.tamis("explain", "out", "1", "2")) == (entities == 2)


def test_a_key_that_names_no_record_is_pointed_out(desk):
    assert "name no record" in desk.tamis("clean", desk.write("in.csv", TABLE.format("01")), "-o", "out")


def test_a_person_can_overrule_it(desk):
    answers = desk.write("answers.csv", "record,candidate,decision\n1,2,yes\n")
    desk.tamis("clean", desk.write("in.csv", TABLE.format(1)), "-o", "out", "--decisions", answers)
    assert len(desk.rows("out/entities.csv")) == 1


def test_a_list_of_keys_binds_against_earlier_days_and_outlasts_a_rescan(desk):
    desk.write("monday.jsonl", json.dumps({"id": 1, **NORA}))
    desk.write("tuesday.jsonl", json.dumps({"id": 2, **NORA, "_not_duplicate_of": [7, 1]}))
    for day in ("monday", "tuesday"):
        desk.tamis("clean", f"{day}.jsonl", "-o", day, "--state", "state")
    desk.tamis("rescan", "--state", "state", "-o", "all")
    for folder in ("tuesday", "all"):
        entities = Path(folder, "entities.jsonl").read_text()
        assert len(entities.splitlines()) == 2
        assert "_not_duplicate_of" not in entities


def test_a_frame_can_hold_it_as_a_number():
    result = tamis.clean(pd.DataFrame([{"id": 1, **NORA}, {"id": 2, **NORA, "_not_duplicate_of": 1}]))
    assert (len(result.entities), result.warnings) == (2, [])
