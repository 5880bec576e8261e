"""Where the tests get their Apache Kafka."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tamis_services.broker import KAFKA_VERSION, SINGLE_NODE, Broker, Node, free_port, jars

from tests.programs import program

VARIABLE = "TAMIS_TEST_BROKER"


@contextmanager
def any_broker(folder):
    """The broker that the environment names, else a container, else the one of `tamis broker`."""
    if address := os.environ.get(VARIABLE):
        yield address
    elif _docker_answers():
        with _container() as address:
            yield address
    else:
        with own_broker(folder) as broker:
            yield broker.address


def own_broker(folder, port=None, settings=None, formatting=(), node=None):
    """A broker that a test may configure or kill."""
    program("java")
    program("mvn")
    quick_cleaner = {"log.cleaner.backoff.ms": "500", "log.cleaner.dedupe.buffer.size": str(8 << 20)}
    return Broker(folder, port or free_port(), quick_cleaner | (settings or {}), formatting, node)


@contextmanager
def own_cluster(folder, size):
    """Brokers that each hold a replica of everything, and go on while most of them run."""
    replicas = (
        "default.replication.factor",
        "offsets.topic.replication.factor",
        "transaction.state.log.replication.factor",
    )
    settings = dict.fromkeys(replicas, size)
    settings |= dict.fromkeys(("min.insync.replicas", "transaction.state.log.min.isr"), size // 2 + 1)
    settings |= {"broker.heartbeat.interval.ms": 500, "broker.session.timeout.ms": 3000}
    cluster, controllers = uuid.uuid4().hex[:22], [free_port() for _ in range(size)]
    brokers = [
        own_broker(folder / str(number), settings=settings, node=Node(cluster, controllers, number))
        for number in range(size)
    ]
    jars()
    with ThreadPoolExecutor(size) as pool:
        starts = [pool.submit(broker.start) for broker in brokers]
    try:
        for start in starts:
            start.result()
        yield brokers
    finally:
        for broker in (broker for broker, start in zip(brokers, starts, strict=True) if not start.exception()):
            broker.process.kill()
            broker.process.wait()


def _docker_answers():
    import docker

    try:
        return docker.from_env(timeout=5).ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def _container():
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    port = free_port()
    container = DockerContainer(f"apache/kafka:{KAFKA_VERSION}").with_bind_ports(9092, ("127.0.0.1", port))
    settings = SINGLE_NODE | {
        "listeners": "PLAINTEXT://:9092,CONTROLLER://:9093,INTERNAL://:9094",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port},INTERNAL://localhost:9094",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT",
        "inter.broker.listener.name": "INTERNAL",
        "controller.quorum.voters": "1@localhost:9093",
    }
    for name, value in settings.items():
        container.with_env("KAFKA_" + name.upper().replace(".", "_"), value)
    with container.waiting_for(LogMessageWaitStrategy("Kafka Server started")):
        yield f"127.0.0.1:{port}"
