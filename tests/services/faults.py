"""The fault run: a seeded stream through a pipeline that is broken over and over, beside one that is left alone.

The tests run a short form. The full one takes a while:

    python -m tests.services.faults --records 200000 --faults 50 --seed 1
"""

import argparse
import random
import shutil
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from tests.services.brokers import own_broker
from tests.services.harness import PATIENCE, Stream, until
from tests.services.workload import Workload

SERVICES = ("mapper", "reducer", "dedup", "review")
SETTINGS = {"TAMIS_PARTITION_BY": "tenant", "TAMIS_KAFKA_PARTITIONS": "2", "TAMIS_KAFKA_SESSION_SECONDS": "4"}
F1_TOLERANCE = 0.01


class Cluster:
    """Each fault sends a wave of input at the moment that suits it, and leaves every service with a worker.

    One that aims at a moment returns False if it missed.
    """

    def __init__(self, stream, broker, dice):
        self.stream, self.broker, self.dice = stream, broker, dice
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

    def sigkill_the_broker(self, send):
        self.in_mid_stream(send, *SERVICES)
        self.broker.process.kill()
        self.broker.process.wait()
        self.broker.start()

    def spoil_snapshots(self, spoil, send):
        self.in_mid_stream(send, "dedup", "reducer")
        for service in ("dedup", "reducer"):
            self.kill(service)
        spoil()
        for service in ("dedup", "reducer"):
            self.start(service)

    def scribble(self):
        for path in sorted(self.snapshots.glob("*.sqlite")):
            with path.open("r+b") as file:
                for _ in range(20):
                    file.seek(self.dice.randrange(max(1, path.stat().st_size)))
                    file.write(self.dice.randbytes(64))

    def faults(self):
        """By name. The short form takes the first few."""
        return {
            "kill dedup in a rescan": partial(self.sigkill_while, "dedup", "tamis_rescan_remaining_records"),
            "kill the reducer in an epoch": partial(self.sigkill_while, "reducer", "tamis_unmodelled_records"),
            "kill mapper": partial(self.sigkill, "mapper"),
            "kill dedup in a restore": self.sigkill_in_a_restore,
            "freeze dedup": partial(self.freeze, "dedup"),
            "kill the broker": self.sigkill_the_broker,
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


def fault_run(folder, records, faults, seed, report=print):
    """Raises `AssertionError` unless the broken pipeline ends as the undisturbed one does."""
    workload, patience = Workload(records, seed), PATIENCE + records / 50
    for name in ("broken", "undisturbed"):
        (folder / name).mkdir()
    with own_broker(folder / "broker") as broker:
        with Stream(broker.address, folder / "broken", env=SETTINGS) as stream:
            done = _break(Cluster(stream, broker, random.Random(seed)), workload, faults, report)
            stream.settle(patience)
            broken = workload.judge(stream)
        report(f"{len(workload.messages):,} messages, {faults} faults: {dict(done)}\nF1 {broken:.4f} with faults")
        with Stream(broker.address, folder / "undisturbed", env=SETTINGS) as stream:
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
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="tamis-faults-"))
    print(f"Logs are in {folder}, which stays if the run fails.")
    fault_run(folder, given.records, given.faults, given.seed, partial(print, flush=True))
    shutil.rmtree(folder)
