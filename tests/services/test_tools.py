"""The commands that feed, read, seed, replay and reset a pipeline."""

import json

import polars as pl

from tamis import generate
from tests.services import judging
from tests.services.harness import until


def test_publish_sends_what_it_can_and_names_the_rest_and_tail_prints_any_message(stream, tmp_path):
    assert "no topic" in stream.run("tail", "records", status=1)
    (tmp_path / "in.csv").write_text("ID,name\n007,Ada\n8,Bo,ragged\n,Cy\n9," + "é" * 600_000 + "\n")
    said = stream.run("publish", tmp_path / "in.csv", status=1)
    assert "Published 2 records" in said
    assert "line 3: not sent" in said
    assert "line 5: not sent: larger" in said
    stream.publish([("odd", b"\xff\n"), ("long", b'{\n"n": 1.10}')], headers={"trace": b"7"})
    ada, cy, odd, long = stream.run("tail", "records", "--no-follow").splitlines()
    assert json.loads(ada) == {"key": "007", "value": {"ID": "007", "name": "Ada"}}
    assert json.loads(cy)["key"].endswith("-4")
    assert json.loads(odd) == {"key": "odd", "value": "\\xff\n", "headers": {"trace": "7"}}
    assert '"n": 1.10' in long


def test_a_seeded_stream_publishes_the_file_run_and_matches_new_records_with_it(stream, tmp_path):
    table, state = generate.records(1200).drop("entity"), tmp_path / "state"
    table.write_csv(tmp_path / "in.csv")
    stream.run("clean", tmp_path / "in.csv", "-o", tmp_path / "out", "--state", state)
    stream.run("seed", state)
    assert "has state already" in stream.run("seed", state, status=1)
    stream.serve()
    until(lambda: len(stream.topic("clean").latest()) == table.height, "the seed to be published")
    first = {key: message["entity"] for key, message in stream.topic("clean").history() if message["revision"] == 1}
    assert first == dict(pl.read_csv(tmp_path / "out" / "records.csv")["id", "_entity"].rows())
    known = table.drop_nulls().row(0, named=True)
    stream.publish([("new", known | {"id": "new"})])
    assert until(lambda: stream.topic("clean").latest().get("new"), "a verdict")["entity"] == first[known["id"]]


def test_replay_sends_a_dead_letter_back_once_and_never_over_a_later_message(stream):
    event = {"op": "c", "after": {"id": 1, "name": "Ada"}, "source": {}}
    stream.create("records")
    stream.publish([("a", event), ("b", event), ("b", {"id": 2, "name": "Bo"})], headers={"trace": b"7"})
    options = ["--id", "id", "--stages", "values"]
    worker = stream.serve("mapper", options=options)
    until(lambda: len(stream.topic("dead-letter").messages()) == 2, "the events to lack an id")
    worker.stop()
    stream.serve("mapper", options=options, env={"TAMIS_KAFKA_DEBEZIUM": "true"})
    assert "Replayed 1 dead letters. Left 1 that a later message" in stream.run("replay")
    assert "Replayed 0 dead letters. Left 0" in stream.run("replay")
    until(lambda: stream.topic("clean").latest().keys() == {"1", "2"}, "the replayed event")
    (replayed,) = stream.topic("records").messages()[3:]
    assert (replayed.key(), replayed.headers()) == (b"a", [("trace", b"7")])


def test_reset_withdraws_the_output_and_lets_new_settings_process_the_input_again(stream):
    worker = stream.serve().wait_ready()
    stream.publish([("a", {"code": "x", "name": "Ada"}), ("b", {"code": "y", "name": "Bo"})])
    until(lambda: len(stream.topic("clean").latest()) == 2 and stream.topic("models").latest(), "output")
    assert "--yes" in stream.run("reset", status=1)
    assert "are running" in stream.run("reset", "--yes", status=1)
    worker.stop()
    stream.run("reset", "--yes")
    assert not any(stream.topic(role).latest() for role in ("clean", "entities", "models"))
    stream.serve(options=["--id", "code"])
    until(lambda: stream.topic("clean").latest().keys() == {"x", "y"}, "the input to be processed again")
    judging.assert_revisions_count_up(stream.topic("clean").history())
