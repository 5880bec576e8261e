"""What a deleted record leaves behind once Kafka has compacted."""

import contextlib

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.services import judging
from tests.services.harness import Follower, until

COMPACTED = ("clean", "entities", "duplicates", "review", "models", "dedup-changelog", "reducer-changelog")
EAGER = {"segment.ms": 200, "max.compaction.lag.ms": 200, "min.cleanable.dirty.ratio": 0, "delete.retention.ms": 1000}


def compact_eagerly(stream, roles):
    entries = [ConfigEntry(name, str(EAGER[name]), incremental_operation=AlterConfigOpType.SET) for name in EAGER]
    topics = [ConfigResource("topic", f"{stream.name}.{role}", incremental_configs=entries) for role in roles]
    for altered in stream.admin.incremental_alter_configs(topics).values():
        altered.result()


def on_the_broker(stream, role):
    with contextlib.closing(Follower(stream.client, f"{stream.name}.{role}")) as follower:
        return [(message.key() or b"") + (message.value() or b"") for message in follower.messages()]


def test_a_deleted_record_leaves_the_topics_and_the_changelog_keeps_no_history(stream, tmp_path):
    worker = stream.serve(options=["--state", tmp_path / "state"]).wait_ready()
    stays = {"name": "Ada King", "email": "ada.king@example.org", "phone": "0161 496 0142", "city": "Leeds"}
    stream.publish([("stays", stays), ("goes", stays | {"nickname": "Ottoline"})])
    until(lambda: "Ottoline" in str(stream.topic("entities").latest()), "a golden record")
    until(lambda: stream.topic("duplicates").latest(), "a match")
    for version in range(30):
        stream.publish([("busy", {"name": "Bo", "version": version})])
        until(
            lambda v=version: stream.topic("clean").latest().get("busy", {}).get("fields", {}).get("version") == v, "it"
        )
    stream.publish([("goes", None)])
    until(lambda: "goes" not in stream.topic("clean").latest(), "the delete")
    compact_eagerly(stream, (*COMPACTED, "positions"))
    later = iter(range(10**6))

    def is_erased():
        # Kafka compacts a segment only when a later message has closed it.
        number = next(later) % 2
        stream.publish(
            [(f"twin{n}", {"name": "Cy Young", "email": "cy@example.org"} if number else None) for n in "ab"]
        )
        return not any(b"Ottoline" in message for role in COMPACTED for message in on_the_broker(stream, role))

    until(is_erased, "compaction", pause=1)
    until(
        lambda: sum(b'"Bo"' in each or b'\\"Bo' in each for each in on_the_broker(stream, "dedup-changelog")) < 5, "it"
    )
    worker.stop()
    assert not [path for path in (tmp_path / "state").glob("*/*") if b"Ottoline" in path.read_bytes()]
    assert any(b"Bo" in path.read_bytes() for path in (tmp_path / "state").glob("*/*.array"))

    stream.serve().wait_ready()
    revision = stream.topic("clean").latest()["busy"]["revision"]
    stream.publish([("busy", {"name": "Bo", "version": "last"})])
    until(lambda: stream.topic("clean").latest()["busy"]["revision"] > revision, "a restore from what compaction left")
    judging.assert_entities_agree(stream.topic("clean").latest(), stream.topic("entities").latest())
