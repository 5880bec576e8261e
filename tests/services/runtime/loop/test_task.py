"""The batch loop on a real broker, under a stage that counts."""

import os
from collections import Counter, defaultdict

from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from tests.services.harness import until
from tests.services.tally import PROGRAM


def tally(stream, *options, env=None):
    return stream.serve(program=PROGRAM, options=options, env=env)


def send(stream, sent, count, keys=50):
    messages = [(f"k{number % keys}", {}) for number in range(count)]
    stream.publish(messages)
    sent.update(key for key, _ in messages)


def assert_counted_once(stream, sent):
    until(lambda: stream.topic("clean").latest() == sent, "every message to be counted")
    outputs = defaultdict(list)
    for key, count in stream.topic("clean").history():
        outputs[key].append(count)
    assert outputs == {key: list(range(1, count + 1)) for key, count in sent.items()}


def test_a_killed_worker_loses_and_repeats_nothing_whatever_became_of_its_snapshot(stream, tmp_path):
    sent, snapshot = Counter(), tmp_path / "state" / f"{stream.name}.dedup-changelog-0"

    def change_a_stored_key():
        for path in snapshot.glob("*.array"):
            path.write_bytes(path.read_bytes().replace(b"k17", b"k71"))

    harms = [
        (lambda: None, "Kafka"),
        (lambda: None, "its snapshot"),
        (change_a_stored_key, "Kafka"),
        (lambda: (snapshot / "contents").write_bytes(os.urandom(9000)), "Kafka"),
    ]
    for harm, source in harms:
        harm()
        worker = tally(stream, "--state", snapshot.parent).wait_ready()
        assert f"from {source} in" in worker.log
        send(stream, sent, 50)
        assert_counted_once(stream, sent)
        worker.stop()
        worker = tally(stream, "--state", snapshot.parent).wait_ready()
        seen = len(stream.topic("clean").messages())
        send(stream, sent, 5_000)
        until(lambda seen=seen: len(stream.topic("clean").messages()) > seen + 50, "the middle of the stream")
        worker.kill()
    tally(stream)
    assert_counted_once(stream, sent)


def test_a_frozen_worker_that_wakes_after_its_heir_commits_nothing(stream, tmp_path):
    gate, sent = tmp_path / "gate", Counter(a=1)
    frozen = tally(stream).wait_ready()
    stream.publish([("a", {"wait": str(gate)})])
    until(gate.with_suffix(".reached").exists, "the batch to be in hand")
    frozen.freeze()
    gate.touch()
    tally(stream)
    send(stream, sent, 500)
    assert_counted_once(stream, sent)
    frozen.thaw()
    until(lambda: "Fenced" in frozen.log, "the frozen worker to be refused")
    send(stream, sent, 500)
    assert_counted_once(stream, sent)


def test_workers_share_partitions_and_keep_the_state_of_those_that_stay(stream):
    sent = Counter()
    first = tally(stream, "--partitions", 4).wait_ready()
    send(stream, sent, 2000)
    second = tally(stream)
    until(lambda: second.ready and second.metric("tamis_ready") == first.metric("tamis_ready") == 2, "an even split")
    send(stream, sent, 2000)
    assert first.log.count("Restoring") == 4
    assert_counted_once(stream, sent)
    assert first.metric("tamis_stored_records") > 0 < second.metric("tamis_stored_records")
    first.stop()
    send(stream, sent, 2000)
    assert_counted_once(stream, sent)
    assert second.log.count("Restoring") == 4


def test_sigterm_finishes_the_batch_and_leaves_the_group_at_once(stream, tmp_path):
    gate, group = tmp_path / "gate", f"{stream.name}.dedup"
    worker = tally(stream, env={"TAMIS_KAFKA_SESSION_SECONDS": "300"}).wait_ready()
    stream.publish([("a", {"wait": str(gate)})])
    until(gate.with_suffix(".reached").exists, "the batch to be in hand")
    worker.process.terminate()
    until(lambda: worker.request("/readyz")[0] == 503, "the stop to begin")
    gate.touch()
    assert worker.process.wait(60) == 0
    assert stream.topic("clean").history() == [("a", 1)]
    assert stream.admin.describe_consumer_groups([group])[group].result().members == []


def test_a_failing_stage_is_restored_and_reported_stuck_without_its_record(stream, tmp_path):
    fault = tmp_path / "fault"
    fault.touch()
    worker = tally(stream, "--stuck", 3).wait_ready()
    stream.publish([("a", {}), ("a", {"fail": str(fault), "name": "Ottoline"}), ("a", {})])
    until(lambda: worker.metric("tamis_failures_total") and worker.request("/livez")[0] == 503, "it to be stuck")
    fault.unlink()
    assert_counted_once(stream, {"a": 3})
    until(lambda: worker.request("/livez")[0] == 200, "it to be live again")
    assert "no room" in worker.log
    assert "Ottoline" not in worker.log + worker.get("/metrics")


def test_a_record_that_hits_a_bug_goes_to_the_dead_letters_and_the_rest_go_on(stream):
    worker = tally(stream).wait_ready()
    stream.publish([("a", {}), ("b", {"bug": True, "name": "Ottoline"}), ("a", {})])
    assert_counted_once(stream, {"a": 2})
    [letter] = stream.topic("dead-letter").messages()
    assert letter.key() == b"b"
    assert "ValueError" in worker.log
    assert "Ottoline" not in worker.log


def test_held_input_is_read_again_after_a_crash_and_committed_with_what_follows(stream):
    worker = tally(stream).wait_ready()
    stream.publish([("a", {"hold": True})])
    until(lambda: worker.metric("tamis_stored_records") == 1, "the message to be held")
    worker.stop()
    assert stream.topic("clean").history() == []
    worker = tally(stream).wait_ready()
    until(lambda: worker.metric("tamis_stored_records") == 1, "the message to be held again")
    stream.publish([("a", {})])
    assert_counted_once(stream, {"a": 2})


def test_a_slow_stage_makes_lag_and_not_memory(stream, tmp_path):
    gate = tmp_path / "gate"
    worker = tally(stream).wait_ready()
    before = worker.metric("process_resident_memory_bytes")
    stream.publish([("a", {"wait": str(gate)})])
    until(gate.with_suffix(".reached").exists, "the stage to stall")
    stream.publish([("b", {"text": "x" * 100_000})] * 1500)
    until(lambda: worker.metric("tamis_lag_messages") >= 1500, "the lag to show")
    assert worker.metric("process_resident_memory_bytes") - before < 50e6


def test_a_rejected_output_stops_the_worker_with_nothing_of_its_batch_committed(stream):
    worker = tally(stream).wait_ready()
    stream.publish([("a", {"hold": True}), ("b", {"pad": 2_000_000})])
    assert "max.message.bytes" in worker.refusal()
    assert tally(stream).refusal()
    assert stream.topic("clean").history() == []


def test_dead_letters_keep_their_message_or_point_to_one_too_large_to_copy(stream):
    stream.create("dead-letter", max_message_bytes=100_000)
    stream.create("records")
    stream.publish([("a", b"\xff"), ("b", b"x" * 100_000), ("c", {})], headers={"trace": b"7"})
    tally(stream)
    assert_counted_once(stream, {"c": 1})
    small, large = stream.topic("dead-letter").messages()
    assert (small.key(), small.value()) == (b"a", b"\xff")
    assert dict(small.headers()) == {
        "trace": b"7",
        "__connect.errors.topic": f"{stream.name}.records".encode(),
        "__connect.errors.partition": b"0",
        "__connect.errors.offset": b"0",
        "__connect.errors.stage": b"dedup",
        "__connect.errors.exception.class.name": b"UnreadableError",
        "__connect.errors.exception.message": b"not an object",
    }
    assert large.value() is None
    assert dict(large.headers()).items() >= {"tamis.omitted": b"true", "__connect.errors.offset": b"1"}.items()


def test_expired_input_stops_the_worker_unless_it_may_be_skipped(stream):
    records = stream.create("records")
    stream.publish([("gone before the start", {}), ("a", {})])
    expire(stream, records, 1)
    worker = tally(stream)
    assert_counted_once(stream, {"a": 1})
    worker.stop()
    stream.publish([("lost", {}), ("lost", {}), ("b", {})])
    expire(stream, records, 4)
    assert f"Offsets 2 to 3 of {records}, partition 0 expired" in tally(stream).refusal()
    tally(stream, env={"TAMIS_KAFKA_SKIP_EXPIRED": "true"})
    assert_counted_once(stream, {"a": 1, "b": 1})


def expire(stream, topic, offset):
    (future,) = stream.admin.delete_records([TopicPartition(topic, 0, offset)]).values()
    future.result()


def test_a_changed_partition_count_stops_the_worker_and_keeps_it_stopped(stream):
    worker, records = tally(stream).wait_ready(), f"{stream.name}.records"
    stream.admin.create_partitions([NewPartitions(records, 3)])[records].result()
    for refusal in (worker.refusal(), tally(stream).refusal()):
        assert f"{records} had 1 partitions and now has 3" in refusal
        assert "tamis reset" in refusal
