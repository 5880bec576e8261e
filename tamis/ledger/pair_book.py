"""The decisions about pairs of records, by their keys."""

from collections.abc import Iterator, Mapping

import orjson

from tamis.records.decisions import Decision
from tamis.wire import digest


class PairBook:
    """The latest decision on each pair of record keys, whether or not the records have arrived."""

    PREFIX = "pair/"

    def __init__(self) -> None:
        self._by_key: dict[str, dict[str, Decision]] = {}
        self._order: dict[str, int] = {}
        self._next = 0
        self._unjournalled: dict[str, Decision | None] = {}

    def __len__(self) -> int:
        return len(self._order)

    def __contains__(self, key: str) -> bool:
        return key in self._by_key

    def about(self, key: str) -> Mapping[str, Decision]:
        """The decisions on a record, by the other record's key."""
        return self._by_key.get(key, {})

    def in_order(self, keys: list[str]) -> list[Decision]:
        """The decisions on any of these records, oldest first."""
        found = {_name(*decision.pair): decision for key in keys for decision in self.about(key).values()}
        return [found[name] for name in sorted(found, key=self._order.__getitem__)]

    def keys(self) -> list[str]:
        return list(self._by_key)

    def put(self, decision: Decision) -> None:
        record, candidate = decision.pair
        if decision.decision == "undo":
            self._drop(record, candidate)
            return
        self._by_key.setdefault(record, {})[candidate] = decision
        self._by_key.setdefault(candidate, {})[record] = decision
        name = _name(record, candidate)
        self._order[name], self._unjournalled[name] = self._next, decision
        self._next += 1

    def erase(self, key: str) -> None:
        for other in list(self.about(key)):
            self._drop(key, other)

    def _drop(self, record: str, candidate: str) -> None:
        name = _name(record, candidate)
        if self._order.pop(name, None) is None:
            return
        self._unjournalled[name] = None
        for key, other in ((record, candidate), (candidate, record)):
            del self._by_key[key][other]
            if not self._by_key[key]:
                del self._by_key[key]

    def journal(self) -> Iterator[tuple[str, bytes | None]]:
        changed, self._unjournalled = self._unjournalled, {}
        for name, decision in changed.items():
            yield self.PREFIX + name, orjson.dumps([self._order[name], decision.to_json()]) if decision else None

    def restore(self, values: list[bytes]) -> None:
        for order, decision in sorted(map(orjson.loads, values), key=lambda entry: entry[0]):
            self._next = order
            self.put(Decision.parse(decision))
        self._unjournalled = {}


def _name(record: str, candidate: str) -> str:
    return digest(*sorted((record, candidate)))
