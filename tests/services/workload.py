"""A seeded stream of invented customers with updates, deletes, decisions and rubbish, and its right outcome."""

import json
import random
from collections import Counter, defaultdict
from itertools import pairwise

from tamis import generate
from tests.services import judging

TENANTS = 5
UPDATED, DELETED, UNREADABLE, DECIDED = 0.05, 0.02, 0.002, 0.002


class Workload:
    def __init__(self, size, seed):
        self._dice = random.Random(seed)
        self._versions = Counter()
        self.messages, self.truth, self.live = [], {}, {}
        self._deleted, tenants, sent = set(), {}, []
        for record in generate.records(size, seed=seed).iter_rows(named=True):
            entity = record.pop("entity")
            record["tenant"] = tenants.setdefault(entity, f"t{len(tenants) % TENANTS}")
            self.truth[_key(record)] = entity
            sent.append(record)
            self._send(record)
            self._disturb(self._dice.choice(sent))
        self.decisions = self._decide(max(4, round(size * DECIDED)))

    def _send(self, record):
        self._versions[record["id"]] += 1
        record = record | {"version": self._versions[record["id"]]}
        self.messages.append((record["id"], record))
        self.live[_key(record)] = record

    def _disturb(self, record):
        """An update may bring a deleted record back."""
        roll = self._dice.random()
        if roll < UPDATED:
            self._send(record | {"phone": None})
        elif roll < UPDATED + DELETED:
            self.messages.append((record["id"], None))
            self.live.pop(_key(record), None)
            self._deleted.add(_key(record))
        elif roll < UPDATED + DELETED + UNREADABLE:
            self.messages.append((f"rubbish-{len(self.messages)}", b"{not json"))

    def _decide(self, count):
        """All are about true duplicates. One in ten is a "no", which has to hold against the evidence."""
        groups = defaultdict(list)
        for key in self.live:
            if key not in self._deleted:
                groups[self.truth[key]].append(key)
        pairs = self._dice.sample([keys for keys in groups.values() if len(keys) == 2], count)
        return [
            {"kind": "duplicate", "record": record, "candidate": candidate, "decision": "yes" if number % 10 else "no"}
            for number, (record, candidate) in enumerate(pairs)
        ]

    def publish(self, stream, wave, waves):
        """Send one of so many equal parts. A decision may come before its records."""
        start, end = (len(self.messages) * edge // waves for edge in (wave, wave + 1))
        stream.publish(self.messages[start:end])
        stream.publish([(None, decision) for decision in self.decisions[wave::waves]], topic="decisions")

    def judge(self, stream):
        """Check a settled pipeline's output, and return its F1."""
        history, clean = stream.topic("clean").history(), stream.topic("clean").latest()
        judging.assert_revisions_count_up(history)
        versions = defaultdict(list)
        for key, message in history:
            versions[key] += [message["fields"]["version"]] if message else []
        assert all(a <= b for each in versions.values() for a, b in pairwise(each)), "an old version came again"
        assert {key: judging.as_published(message) for key, message in clean.items()} == self.live
        judging.assert_entities_agree(clean, stream.topic("entities").latest())
        for decision in self.decisions:
            together = clean[decision["record"]]["entity"] == clean[decision["candidate"]]["entity"]
            assert together == (decision["decision"] == "yes"), json.dumps(decision)
        dead = sorted(message.key().decode() for message in stream.topic("dead-letter").messages())
        assert dead == sorted(key for key, value in self.messages if isinstance(value, bytes))
        return judging.pair_f1({key: message["entity"] for key, message in clean.items()}, self.truth)


def _key(record):
    return f"{record['tenant']}:{record['id']}"
