import random
import resource
import signal

import numpy as np
import pytest

from tamis.disk import Snapshot


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("tamis.disk.paged.IN_MEMORY", 2000)
    monkeypatch.setattr("tamis.disk.paged._BLOCK", 512)


def saved(folder, values, tag="first"):
    storage = (snapshot := Snapshot(folder)).empty()
    storage.array("numbers", np.int64).extend(np.array(values))
    snapshot.save(storage, tag)
    snapshot.close()


def numbers(storage):
    return storage.array("numbers", np.int64)


@pytest.mark.parametrize("seed", range(5))
def test_an_array_is_as_a_list_would_be_through_writes_saves_and_crashes(tmp_path, seed):
    dice, now, kept = random.Random(seed), [], []
    storage = (snapshot := Snapshot(tmp_path)).empty()
    snapshot.save(storage, 0)
    for _ in range(120):
        match dice.choice(["extend", "extend", "write", "truncate", "save", "crash"]):
            case "extend":
                now += (more := [dice.randrange(10**9) for _ in range(dice.choice([1, 30, 400]))])
                numbers(storage).extend(np.array(more))
            case "write" if now:
                place = dice.randrange(len(now))
                now[place] = numbers(storage).values[place] = -place
            case "truncate":
                numbers(storage).truncate(length := len(now) * 3 // 4)
                del now[length:]
            case "save":
                snapshot.save(storage, len(kept := list(now)))
            case "crash":
                snapshot.close()
                (storage, tag), now = (snapshot := Snapshot(tmp_path)).open(), list(kept)
                assert tag == len(kept)
        assert numbers(storage).values.tolist() == now


@pytest.mark.parametrize("harm", [lambda data: data[:10], lambda data: data[:40] + b"?" + data[41:], lambda data: b""])
@pytest.mark.parametrize("file", ["contents", "*.array"])
def test_a_damaged_snapshot_does_not_open(tmp_path, harm, file):
    saved(tmp_path, range(1000))
    [path] = tmp_path.glob(file)
    path.write_bytes(harm(path.read_bytes()))
    assert Snapshot(tmp_path).open() is None


def test_a_snapshot_of_another_version_does_not_open(tmp_path, monkeypatch):
    saved(tmp_path, range(10))
    monkeypatch.setattr("tamis.disk.snapshot.package_digest", lambda: "another")
    assert Snapshot(tmp_path).open() is None


def test_a_save_does_not_change_what_a_reader_has_open(tmp_path):
    saved(tmp_path, range(1000))
    (reading, _), (writing, _) = Snapshot(tmp_path).open(), (writer := Snapshot(tmp_path)).open()
    numbers(writing).values[:] = 0
    writer.save(writing, "second")
    assert numbers(reading).values.tolist() == list(range(1000))
    assert not numbers(Snapshot(tmp_path).open()[0]).values.any()


def test_a_full_disk_is_an_error_that_leaves_no_snapshot_and_the_arrays_usable(tmp_path):
    storage = (snapshot := Snapshot(tmp_path / "snapshot")).empty()
    numbers(storage).extend(np.arange(200))
    limit, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limit[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            snapshot.save(storage, "tag")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    assert Snapshot(tmp_path / "snapshot").open() is None
    assert numbers(storage).values.tolist() == list(range(200))
