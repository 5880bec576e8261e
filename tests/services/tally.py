"""A worker whose one stage counts the messages under each key, so that a loss or a repeat shows in a number.

It stands in the dedup stage's place, and starts in a fraction of the time.
"""

import argparse
import json
import sys
import time
from pathlib import Path

from tamis_services.runtime.job import Job
from tamis_services.runtime.logs import configure_logging
from tamis_services.runtime.loop import task
from tamis_services.runtime.pipeline import Pipeline
from tamis_services.runtime.worker import Place, run_worker

from tamis.config import load
from tamis.errors import TamisError
from tamis.journal import keep, kept
from tamis.stages.protocol import Effects, Sent, Topic, UnreadableError

PROGRAM = (sys.executable, "-m", "tests.services.tally")


class Tally:
    """A message may ask it to `hold`, `wait` for a file, `fail` while a file exists, hit a `bug`, or `pad` output."""

    def __init__(self, partition, storage):
        self.storage, self.counts = storage, {}
        self.holding = False

    def restore(self, journal):
        latest = kept(self.storage) | dict(journal)
        self.counts = {key: int(value) for key, value in latest.items() if value is not None}

    def pack_up(self):
        keep(self.storage, {key: b"%d" % count for key, count in self.counts.items()})

    def step(self, messages, now, upkeep=True):
        effects = Effects()
        for message in messages:
            key = message.key.decode()
            if message.value is None:
                self.counts.pop(key, None)
                effects.journal[key] = None
            elif not message.value.startswith(b"{"):
                effects.dead.append((message, UnreadableError("not an object")))
            else:
                self.count(key, json.loads(message.value), effects)
        effects.hold = self.holding
        return effects

    def count(self, key, orders, effects):
        self.counts[key] = self.counts.get(key, 0) + 1
        effects.journal[key] = b"%d" % self.counts[key]
        effects.messages.append(Sent(Topic.CLEAN, key.encode(), effects.journal[key] + b" " * orders.get("pad", 0)))
        self.holding = orders.get("hold", False)
        if "fail" in orders and Path(orders["fail"]).exists():
            raise OSError("no room")
        if "bug" in orders:
            raise ValueError(orders)
        if "wait" in orders:
            Path(orders["wait"] + ".reached").touch()
            while not Path(orders["wait"]).exists():
                time.sleep(0.02)

    def gauges(self):
        return {"stored_records": sum(self.counts.values())}

    def query(self, name, arguments):
        return {"count": self.counts.get(arguments["key"], 0)}


def main():
    parser = argparse.ArgumentParser()
    for name, kind in dict(broker=str, pipeline=str, port=int, partitions=int, state=Path, stuck=float).items():  # noqa: C408
        parser.add_argument(f"--{name}", type=kind)
    given = parser.parse_args()
    task.STUCK_SECONDS = given.stuck or task.STUCK_SECONDS
    kafka = {"broker": given.broker, "pipeline": given.pipeline, "partitions": given.partitions}
    job = Job("dedup", Topic.RECORDS, Tally, stateful=True, batch_bytes=20_000)
    configure_logging()
    try:
        pipeline = Pipeline(load(None, partition_by="tenant", kafka=kafka))
        run_worker(pipeline, Place(port=given.port, snapshots=given.state), [lambda _: [job]], None, False)
    except TamisError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
