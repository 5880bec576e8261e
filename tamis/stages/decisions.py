"""A person's answers, and the book that keeps those about pairs of records."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tamis.config import Config
from tamis.errors import TamisError
from tamis.stages.protocol import Json
from tamis.stages.records import partition_of
from tamis.stages.wire import MAX_KEY, digest

Key = Annotated[str, Field(min_length=1, max_length=MAX_KEY, coerce_numbers_to_str=True)]
Value = Annotated[str, Field(max_length=20_000)]
Note = Annotated[str, Field(max_length=2_000)]

_NEEDS = {"duplicate": ("record", "candidate"), "value": ("field", "value", "proposal")}


class Decision(BaseModel):
    """An answer, complete in itself: it binds whether or not a review asked for it."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)

    kind: Literal["duplicate", "value"]
    decision: Literal["yes", "no", "undo"]
    record: Key | None = None
    candidate: Key | None = None
    field: Note | None = None
    value: Value | None = None
    proposal: Value | None = None
    who: Note | None = None
    when: Note | None = None
    why: Note | None = None
    review: Note | None = None
    revisions: Annotated[dict[Key, int], Field(max_length=2)] | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if missing := [name for name in _NEEDS[self.kind] if not getattr(self, name)]:
            raise ValueError(f'a decision of kind "{self.kind}" needs {" and ".join(missing)}')
        if self.kind == "duplicate" and self.record == self.candidate:
            raise ValueError("record and candidate must be two different records")
        return self

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Decision":
        """Read a decision. The error names what is wrong and quotes none of it."""
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            faults = [
                ": ".join([*map(str, error["loc"][:1]), error["msg"].removeprefix("Value error, ")])
                for error in invalid.errors()
            ]
            raise TamisError(f"Not a decision: {'; '.join(faults)}.") from None

    def to_json(self) -> Json:
        return self.model_dump(exclude_none=True)

    @property
    def pair(self) -> tuple[str, str]:
        return self.record or "", self.candidate or ""

    def check(self, config: Config) -> None:
        """Refuse a pair that can never meet."""
        if self.kind == "duplicate" and len({partition_of(key, config) for key in self.pair}) > 1:
            raise TamisError(
                f'A decision must name two records of one partition: a key starts with its "{config.partition_by}".'
            )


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
