"""Stages in a child process."""

import os
import signal
from functools import partial

import pytest
from tamis_services.mapper import _mapper
from tamis_services.reducer import _reducer
from tamis_services.runtime.loop.sidecar import Sidecar, StageFailedError

from tamis.config import Config
from tamis.errors import TamisError
from tamis.stages.protocol import Received, Topic
from tamis.storage import Storage

BATCH = [Received(Topic.RECORDS, b"1", b'{"city": "Lyon"}'), Received(Topic.RECORDS, b"2", b"{oops")]


def test_a_stage_does_in_the_child_what_it_does_here_and_a_dead_child_is_replaced():
    make = partial(_mapper, Config(), 1)
    sidecar = Sidecar(make)
    remote, here = sidecar(1, Storage()), make(1, Storage()).step(BATCH, 0.0)
    there = remote.step(BATCH, 0.0)
    assert there.messages == here.messages != []
    assert [(message, str(error)) for message, error in there.dead] == [(BATCH[1], str(here.dead[0][1]))]

    os.kill(remote._child.process.pid, signal.SIGKILL)
    with pytest.raises(ChildProcessError):
        remote.step(BATCH, 0.0)
    assert sidecar(1, Storage()).step(BATCH, 0.0).messages == here.messages


def test_errors_come_back_and_the_log_shows_where_but_not_what(capfd):
    reducer = Sidecar(partial(_reducer, Config(), 1))(1, Storage())
    with pytest.raises(TamisError, match="has format 99"):
        reducer.restore([("learner/head", b'{"format": 99}')])
    with pytest.raises(StageFailedError):
        reducer.restore([("learner/head", b"Ottoline")])
    log = capfd.readouterr().err
    assert "in restore" in log
    assert "JSONDecodeError" in log
    assert "unexpected character" not in log
