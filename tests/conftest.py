"""Fixtures for whatever needs Kafka. They import its clients only when used."""

import pytest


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
