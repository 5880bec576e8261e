"""The fault run: a seeded stream through a pipeline that is broken over and over, beside one that is left alone.

The tests run a short form. The full one takes a while:

    python -m tests.services.faults --records 200000 --faults 200 --brokers 3
"""

import argparse
import random
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from confluent_kafka import Consumer, IsolationLevel, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from tests.services.brokers import own_cluster
from tests.services.harness import PATIENCE, Stream, until
from tests.services.workload import Workload

SERVICES = ("mapper", "reducer", "dedup", "review")
PARTITIONS = 2
SETTINGS = {
    "TAMIS_PARTITION_BY": "tenant",
    "TAMIS_KAFKA_PARTITIONS": str(PARTITIONS),
    "TAMIS_KAFKA_SESSION_SECONDS": "4",
}
F1_TOLERANCE, LEAST_F1 = 0.01, 0.9
_UNCOMMITTED = {"isolation.level": "read_uncommitted", "enable.auto.commit": False, "fetch.wait.max.ms": 10}


class Cluster:
    """Each fault sends a wave of input at the moment that suits it, and leaves every service with a worker.

    One that aims at a moment returns False if it missed.
    """

    def __init__(self, stream, brokers, dice):
        self.stream, self.brokers, self.dice = stream, brokers, dice
        self.snapshots = stream.folder / "snapshots"
        self.workers = {service: [] for service in SERVICES}
        for service in SERVICES:
            self.start(service)

    def start(self, service):
        self.workers[service].append(self.stream.serve(service, options=["--state", self.snapshots]))
        return self.workers[service][-1]

    def kill(self, service):
        while self.workers[service]:
            self.workers[service].pop().kill()

    def in_mid_stream(self, send, *services):
        """Other services may still be recovering from earlier faults."""
        self.wait_ready(*services)
        send()
        time.sleep(self.dice.uniform(0, 0.5))

    def sigkill(self, service, send):
        self.in_mid_stream(send, service)
        self.kill(service)
        self.start(service)

    def sigkill_in_a_restore(self, send):
        self.sigkill("dedup", send)
        (worker,) = self.workers["dedup"]
        until(lambda: "Restoring" in worker.log, "a restore to begin", pause=0.005)
        self.kill("dedup")
        self.start("dedup")
        return worker.log.count("Restoring") > worker.log.count("Restored")

    def sigkill_while(self, service, gauge, send):
        self.wait_ready("mapper", service)
        send()
        deadline, caught = time.monotonic() + 15, False
        while not caught and time.monotonic() < deadline:
            caught = any(worker.metric(gauge) for worker in self.workers[service])
            time.sleep(0.02)
        self.kill(service)
        self.start(service)
        return caught

    def freeze(self, service, send):
        self.in_mid_stream(send, "mapper", service)
        frozen = list(self.workers[service])
        for worker in frozen:
            worker.freeze()
        heir = self.start(service)
        until(lambda: heir.ready and heir.metric("tamis_ready"), "the heir to take over")
        for worker in frozen:
            worker.thaw()
        until(lambda: all(worker.ready for worker in frozen), "the frozen workers to rejoin")
        self.thin_out(service)

    def join_and_leave(self, service, send):
        joiner = self.start(service)
        until(lambda: "Serving" in joiner.log, "a worker to start")
        self.in_mid_stream(send, service)
        joiner.wait_ready()
        self.thin_out(service)

    def thin_out(self, service):
        while len(self.workers[service]) > 1 + self.dice.randrange(2):
            self.workers[service].pop(0).stop()

    def sigkill_a_broker(self, send):
        self.in_mid_stream(send, *SERVICES)
        broker = self.dice.choice(self.brokers)
        broker.process.kill()
        broker.process.wait()
        time.sleep(self.dice.uniform(0, 6) * (len(self.brokers) > 1))  # Often long enough for others to take its roles.
        broker.start()

    def abort_a_transaction(self, send):
        """A producer writes strangers, rubbish and deletes around the true input, and then takes them back."""
        self.wait_ready("mapper")
        producer = Producer(self.stream.client | {"transactional.id": "aborting", "partitioner": "murmur2_random"})
        producer.init_transactions(PATIENCE)
        producer.begin_transaction()
        stored = list(self.stream.topic("clean").latest().values())
        deletes = [(record["id"], None) for record in stored[:: max(1, len(stored) // 20)]]
        for key, value in [("stranger", b'{"id": "stranger", "tenant": "t0"}'), ("aborted", b"{not json"), *deletes]:
            producer.produce(f"{self.stream.name}.records", value, key)
        assert producer.flush(PATIENCE) == 0
        send()
        producer.abort_transaction(PATIENCE)

    def sigkill_in_a_transaction(self, send):
        """What the worker has written by then is aborted when its heir starts."""
        self.wait_ready("mapper", "dedup")
        with closing(Consumer(self.stream.client | {"group.id": "faults"} | _UNCOMMITTED)) as watcher:
            partitions = [TopicPartition(f"{self.stream.name}.clean", number) for number in range(PARTITIONS)]
            ends = [self._end(one, IsolationLevel.READ_UNCOMMITTED) for one in partitions]
            watcher.assign([TopicPartition(partitions[0].topic, *place) for place in enumerate(ends)])
            send()
            watcher.poll(15)
            self.kill("dedup")
        was_open = any(len({self._end(one, level) for level in IsolationLevel}) > 1 for one in partitions)
        self.start("dedup")
        return was_open

    def _end(self, partition, isolation):
        def asked():
            admin = AdminClient(self.stream.client)  # An older one holds on to the epoch of a leader that has gone.
            [end] = admin.list_offsets({partition: OffsetSpec.latest()}, isolation_level=isolation).values()
            with suppress(KafkaException):
                return end.result()

        return until(asked, f"a leader of {partition.topic}").offset

    def spoil_snapshots(self, spoil, send):
        self.in_mid_stream(send, "dedup", "reducer")
        for service in ("dedup", "reducer"):
            self.kill(service)
        if were_saved := any(self.snapshots.glob("*/contents")):
            spoil()
        for service in ("dedup", "reducer"):
            self.start(service)
        return were_saved

    def scribble(self):
        for path in sorted(self.snapshots.glob("*/*.array")):
            with path.open("r+b") as file:
                for _ in range(3):
                    file.seek(self.dice.randrange(max(1, min(path.stat().st_size, 20_000))))
                    file.write(self.dice.randbytes(64))

    def faults(self):
        """By name. The short form takes the first few."""
        return {
            "kill dedup in a rescan": partial(self.sigkill_while, "dedup", "tamis_rescan_remaining_records"),
            "kill the reducer in an epoch": partial(self.sigkill_while, "reducer", "tamis_unmodelled_records"),
            "kill mapper": partial(self.sigkill, "mapper"),
            "kill dedup in a restore": self.sigkill_in_a_restore,
            "freeze dedup": partial(self.freeze, "dedup"),
            "abort a transaction on the input": self.abort_a_transaction,
            "kill a broker": self.sigkill_a_broker,
            "kill dedup in a transaction": self.sigkill_in_a_transaction,
            "join and leave mapper": partial(self.join_and_leave, "mapper"),
            "corrupt the snapshots": partial(self.spoil_snapshots, self.scribble),
            "delete the snapshots": partial(self.spoil_snapshots, partial(shutil.rmtree, self.snapshots)),
            "join and leave dedup": partial(self.join_and_leave, "dedup"),
            **{f"kill {service}": partial(self.sigkill, service) for service in ("dedup", "reducer", "review")},
            **{f"freeze {service}": partial(self.freeze, service) for service in ("mapper", "reducer")},
        }

    def wait_ready(self, *services):
        for service in services:
            for worker in self.workers[service]:
                worker.wait_ready()


def fault_run(folder, records, faults, seed, brokers=1, report=print):
    """Raises `AssertionError` unless the broken pipeline ends as the undisturbed one does."""
    workload, patience = Workload(records, seed), PATIENCE + records / 50
    for name in ("broken", "undisturbed"):
        (folder / name).mkdir()
    with own_cluster(folder / "brokers", brokers) as cluster:
        addresses = ",".join(broker.address for broker in cluster)
        with Stream(addresses, folder / "broken", env=SETTINGS) as stream:
            done = _break(Cluster(stream, cluster, random.Random(seed)), workload, faults, report)
            stream.settle(patience)
            broken = workload.judge(stream)
        report(f"{len(workload.messages):,} messages, {faults} faults: {dict(done)}\nF1 {broken:.4f} with faults")
        with Stream(addresses, folder / "undisturbed", env=SETTINGS) as stream:
            stream.serve().wait_ready()
            workload.publish(stream, 0, 1)
            stream.settle(patience)
            undisturbed = workload.judge(stream)
    report(f"F1 {undisturbed:.4f} undisturbed")
    assert abs(broken - undisturbed) <= F1_TOLERANCE
    return undisturbed


def _break(cluster, workload, count, report):
    faults, done = cluster.faults(), Counter()
    names = list(islice(cycle(faults), count))
    cluster.dice.shuffle(names)
    for wave, name in enumerate(names):
        missed = faults[name](partial(workload.publish, cluster.stream, wave, count)) is False
        done[f"{name} (missed the moment)" if missed else name] += 1
        report(f"{time.strftime('%X')} {wave + 1}/{count} {name}")
    return done


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=200_000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--brokers", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="tamis-faults-"))
    print(f"Logs are in {folder}, which stays if the run fails.")
    f1 = fault_run(folder, given.records, given.faults, given.seed, given.brokers, partial(print, flush=True))
    assert f1 >= LEAST_F1
    shutil.rmtree(folder)
