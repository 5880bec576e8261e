import os
import time
from dataclasses import replace

import pytest
from tamis_services.runtime.loop.snapshot import Mark, Snapshot, SnapshotDiscardedError, remove_if_stale
from tamis_services.runtime.pipeline import TopicFacts

CHANGELOG = TopicFacts("first", 1, {"delete.retention.ms": "86400000"}, configured=True)


@pytest.fixture
def path(tmp_path):
    snapshot = Snapshot(tmp_path / "new" / "s.sqlite", CHANGELOG)
    assert snapshot.open(end=0) is None
    snapshot.save({"kept": b"value", "gone": b"x"}, Mark(5, 50))
    snapshot.save({"gone": None}, Mark(9, 90))
    snapshot.close()
    return tmp_path / "new" / "s.sqlite"


def opened(path, changelog=CHANGELOG, end=9):
    snapshot = Snapshot(path, changelog)
    try:
        return snapshot.open(end), dict(snapshot.entries())
    finally:
        snapshot.close()


def test_a_snapshot_holds_the_latest_entries_for_its_owner_alone(path):
    assert opened(path) == (Mark(9, 90), {"kept": b"value"})
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "other",
    [
        {"changelog": replace(CHANGELOG, id="made again")},
        {"changelog": replace(CHANGELOG, settings={"delete.retention.ms": "0"})},
        {"end": 8},
    ],
    ids=["another topic", "older than the tombstones", "ahead of the changelog"],
)
def test_a_snapshot_that_may_not_match_its_changelog_is_discarded(path, other):
    assert opened(path, **other) == (None, {})
    assert opened(path) == (None, {})


def test_no_changed_byte_gives_wrong_state(path):
    whole = path.read_bytes()
    schema = range(200, 4096)  # The text of the tables, which is long and fails as a whole.
    for at in [at for at, byte in enumerate(whole) if byte and (at not in schema or at % 8 == 0)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            assert opened(path) in [(None, {}), (Mark(9, 90), {"kept": b"value"})], at
        except SnapshotDiscardedError:
            assert not path.exists()


def test_a_snapshot_that_another_worker_holds_is_left_alone(path):
    holder = Snapshot(path, CHANGELOG)
    holder.open(9)
    assert opened(path) == (None, {})
    holder.close()
    assert opened(path)[0] == Mark(9, 90)


def test_a_snapshot_left_behind_is_removed_once_it_is_too_old_to_use(path):
    remove_if_stale(path, CHANGELOG)
    assert path.exists()
    os.utime(path, (time.time() - 86400,) * 2)
    remove_if_stale(path, CHANGELOG)
    assert list(path.parent.iterdir()) == []
