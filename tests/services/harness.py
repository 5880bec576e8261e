"""A pipeline on a real broker, run as its users run it and watched through librdkafka, which Tamis does not use."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families
from tamis_services.broker import free_port

PATIENCE = 240
"""Seconds. A first run compiles, perhaps on a busy machine."""
TAMIS = (sys.executable, "-m", "tamis")
ROOT = Path(__file__).parents[2]


def until(condition, what, seconds=PATIENCE, pause=0.1):
    """Wait for a condition, and return what it gave."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        time.sleep(pause)
    return result


class Worker:
    """A `tamis serve` process."""

    def __init__(self, command, env, log):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = log
        with log.open("wb") as output:
            command = [*command, "--port", str(self.port)]
            self.process = subprocess.Popen(command, env=env, stdout=output, stderr=output, cwd=ROOT)

    @property
    def log(self):
        return self._log.read_text()

    def request(self, path, body=None, headers=None):
        """The status and the text. The status is None while nothing listens."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json", **(headers or {})})
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return None, ""

    def get(self, path):
        status, text = self.request(path)
        assert status == 200, (status, text, self.log)
        return text

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        samples = self._samples()
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    @property
    def ready(self):
        assert self.process.poll() is None, self.log
        return self.request("/readyz")[0] == 200

    def wait_ready(self):
        until(lambda: self.ready, "a worker to be ready")
        return self

    def commits_if_idle(self):
        if not self.ready:
            return None
        for sample in self._samples():
            if sample.name == "tamis_stored_records":  # A query waits for the step in hand, which may begin a rescan.
                status, text = self.request(f"/shards/{sample.labels['partition']}/overview", {})
                if status != 200 or json.loads(text)["rescanning"]:
                    return None
        totals = Counter()
        for sample in self._samples():
            totals[sample.name] += sample.value
        waiting = ("tamis_lag_messages", "tamis_unmodelled_records", "tamis_rescan_remaining_records")
        return None if any(totals[name] for name in waiting) else totals["tamis_commits_total"]

    def _samples(self):
        return [sample for family in text_string_to_metric_families(self.get("/metrics")) for sample in family.samples]

    def refusal(self):
        """The last words of a worker that should stop by itself."""
        assert self.process.wait(PATIENCE) == 1, self.log
        assert "Traceback" not in self.log
        return self.log.splitlines()[-1]

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Follower:
    """Everything committed to a topic so far."""

    def __init__(self, client, name):
        settings = {"group.id": "tests", "enable.auto.commit": False, "isolation.level": "read_committed"}
        self._consumer = Consumer(client | settings | {"fetch.wait.max.ms": 50, "enable.partition.eof": True})
        self._name = name
        self._messages = []
        self._partitions = []
        self._read_to = {}

    def messages(self):
        if not self._partitions:
            found = self._consumer.list_topics(timeout=PATIENCE).topics.get(self._name)
            self._partitions = (
                [TopicPartition(self._name, n, OFFSET_BEGINNING) for n in found.partitions] if found else []
            )
            self._consumer.assign(self._partitions)
        for partition in self._partitions:
            _, end = until(lambda partition=partition: self._span(partition), f"a leader of {self._name}")
            deadline = time.monotonic() + PATIENCE
            while self._read_to.get(partition.partition, 0) < end:
                assert time.monotonic() < deadline, f"Could not read {self._name}."
                self._poll()
        return self._messages

    def history(self):
        """Each key and JSON value, in order within a key."""
        return [(each.key().decode(), json.loads(each.value() or "null")) for each in self.messages()]

    def latest(self):
        """What compaction would leave."""
        values = {each.key(): each.value() for each in self.messages()}
        return {key.decode(): json.loads(value) for key, value in values.items() if value is not None}

    def close(self):
        self._consumer.close()

    def _span(self, partition):
        with suppress(KafkaException):
            return self._consumer.get_watermark_offsets(partition, timeout=PATIENCE)

    def _poll(self):
        for message in self._consumer.consume(10_000, timeout=0.05):
            if message.error() is None:
                self._messages.append(message)
                self._read_to[message.partition()] = message.offset() + 1
            elif message.error().code() == KafkaError._PARTITION_EOF:
                self._read_to[message.partition()] = message.offset()


class Stream:
    """A pipeline with a name of its own. `client` adds to librdkafka's settings, and `env` to every command's."""

    def __init__(self, broker, folder, client=None, env=None):
        self.broker = broker
        self.name = f"test-{uuid.uuid4().hex[:8]}"
        self.folder = folder
        self.workers = []
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("TAMIS_")}
        self.env |= {"TAMIS_KAFKA_SESSION_SECONDS": "6", "TAMIS_EPOCH_QUIET_SECONDS": "0.5", **(env or {})}
        self.client = {"bootstrap.servers": broker, "log_level": 0, "reconnect.backoff.max.ms": 500, **(client or {})}
        self.admin = AdminClient(self.client)
        sending = {"enable.idempotence": True, "partitioner": "murmur2_random", "message.max.bytes": 20 << 20}
        self.producer = Producer(self.client | sending | {"batch.size": 500_000})
        self._followers = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
        for follower in self._followers.values():
            follower.close()

    def serve(self, *services, options=(), env=None, program=(*TAMIS, "serve")):
        command = [*program, *services, *self._place(), *map(str, options)]
        self.workers.append(Worker(command, self.env | (env or {}), self.folder / f"worker-{len(self.workers)}.log"))
        return self.workers[-1]

    def run(self, *arguments, env=None, status=0, seconds=PATIENCE):
        """Run another command, on this pipeline unless it is `clean`, and return what it printed."""
        command = [*TAMIS, *map(str, arguments), *([] if arguments[0] == "clean" else self._place())]
        done = subprocess.run(command, env=self.env | (env or {}), capture_output=True, text=True, timeout=seconds)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def create(self, topic, partitions=1, **settings):
        settings = {name.replace("_", "."): str(value) for name, value in settings.items()}
        name = f"{self.name}.{topic}"
        self.admin.create_topics([NewTopic(name, partitions, config=settings)])[name].result(PATIENCE)
        return name

    def publish(self, messages, topic="records", headers=None):
        """Send keys with objects, bytes or None, and wait until the broker has them."""
        errors = []
        for key, value in messages:
            data = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
            while len(self.producer) > 50_000:
                self.producer.poll(0.05)
            self.producer.produce(
                f"{self.name}.{topic}", data, key, headers=headers, on_delivery=lambda error, _: errors.append(error)
            )
        assert self.producer.flush(PATIENCE) == 0
        assert not any(errors), next(filter(None, errors))

    def settle(self, seconds=PATIENCE):
        """Wait until the running workers have nothing left to do, and have committed nothing for a while."""
        seen, since = None, time.monotonic()

        def is_still():
            nonlocal seen, since
            workers = [worker for worker in self.workers if worker.process.returncode is None]
            commits = [worker.commits_if_idle() for worker in workers]
            if None in commits or commits != seen:
                seen, since = commits, time.monotonic()
            time.sleep(0.4)
            return time.monotonic() - since > 3.5

        until(is_still, "the pipeline to settle", seconds)

    def topic(self, role):
        if role not in self._followers:
            self._followers[role] = Follower(self.client, f"{self.name}.{role}")
        return self._followers[role]

    def _place(self):
        return ["--broker", self.broker, "--pipeline", self.name]
