"""The decisions that stand, by what they are about."""

from collections.abc import Sequence
from typing import NamedTuple

from tamis.nested import Json
from tamis.records.decisions import Decision
from tamis.wire import digest


class Answer(NamedTuple):
    """What stands on one pair of records, or on one value."""

    decisions: list[Decision]
    at: float
    """When the last of them was made."""

    @property
    def who(self) -> str | None:
        return self.decisions[-1].who

    def settles(self, review: Json) -> bool:
        """A value is settled by a yes, or by a no to each of its candidates."""
        said = {decision.proposal: decision.decision for decision in self.decisions}
        return "yes" in said.values() or all(one["value"] in said for one in review.get("candidates", ()))


def subjects(decision: Decision) -> list[str]:
    """The ends of the ids of the reviews that a decision would answer. A pair may be asked about either way round."""
    if decision.kind == "value":
        return [digest(decision.field, decision.value)]
    return sorted([digest(*decision.pair), digest(*reversed(decision.pair))])


def subject_of(review_id: str) -> str:
    return review_id.partition("-")[2]


class Answers:
    def __init__(self) -> None:
        self._by_subject: dict[str, Answer] = {}
        self.about_values = 0
        """How many values have an answer."""

    @property
    def about_pairs(self) -> int:
        return (len(self._by_subject) - self.about_values) // 2

    def get(self, subject: str) -> Answer | None:
        return self._by_subject.get(subject)

    def take(self, decision: Decision, at: float = 0.0) -> None:
        names = subjects(decision)
        earlier = self._by_subject.get(names[0])
        standing = [one for one in (earlier.decisions if earlier else ()) if not is_same_point(one, decision)]
        standing += [] if decision.decision == "undo" else [decision]
        self.about_values += (bool(standing) - bool(earlier)) * (decision.kind == "value")
        for name in names:
            if standing:
                self._by_subject[name] = Answer(standing, at)
            else:
                self._by_subject.pop(name, None)

    def overruled(self, decisions: Sequence[Decision]) -> list[Decision]:
        """The other spellings that were said to be right for the values that these decide."""
        earlier = {name: self.get(name) for one in decisions if one.kind == "value" for name in subjects(one)}
        own = {(one.field, one.value, one.proposal) for one in decisions}
        return [
            one
            for answer in earlier.values()
            for one in (answer.decisions if answer else ())
            if one.decision == "yes" and (one.field, one.value, one.proposal) not in own
        ]


def is_same_point(one: Decision, other: Decision) -> bool:
    """Of two decisions on one subject, whether the later takes the place of the earlier."""
    return one.kind == "duplicate" or one.proposal == other.proposal
