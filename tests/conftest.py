"""What all tests share. The fixtures for Kafka import its clients only when used."""

import subprocess
import sys
import tempfile

import pytest

from tests.desk import Desk


def pytest_sessionstart(session):
    """Compile the kernels once, before the processes that run the tests would each do so."""
    if session.config.pluginmanager.hasplugin("dsession"):
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-m", "tamis", "clean", "examples/customers.csv", "-o", out]
            subprocess.run(command, cwd=session.config.rootpath, capture_output=True, check=False)


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """HOST:PORT of a real Apache Kafka."""
    from tests.services.brokers import any_broker

    with any_broker(tmp_path_factory.mktemp("broker")) as address:
        yield address


@pytest.fixture
def stream(broker, tmp_path):
    """A new pipeline, whose workers end with the test."""
    from tests.services.harness import Stream

    with Stream(broker, tmp_path) as stream:
        yield stream


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TAMIS_TRACEBACK", "1")
    return Desk(capsys)
