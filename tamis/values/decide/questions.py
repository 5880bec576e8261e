"""What a person is asked about a value, and what they answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class ValueQuestion:
    """A value that may be a variant, but not surely enough to be corrected."""

    field: str
    value: str
    candidates: list[tuple[str, int]]
    """The spellings that it may stand for, likeliest first, each with its count. The first is the proposal."""
    score: float
    """How likely the proposal is to be right."""
    why: str
    count: int = 1
    """How many records hold the value."""

    @property
    def priority(self) -> float:
        """From 0 to 1, by the number of records that an answer can be expected to mend."""
        expected = self.score * self.count
        return round(expected / (expected + 1), 4)


@dataclass(frozen=True)
class ValueDecision:
    """An answer, asked for or not. Of two that disagree, the later holds."""

    field: str
    value: str
    proposal: str
    accepted: bool


@dataclass(frozen=True)
class Answers:
    """Where one field's decisions stand."""

    accepted: dict[str, str]
    """Each value's right spelling, which is not itself corrected."""
    refused: dict[str, set[str]]
    """For some values, the spellings that they do not stand for."""
    settled: set[str]
    """The values on which the data has no say: protected, corrected by a person, or chosen by one as right."""

    @classmethod
    def of(cls, field: str, decisions: Sequence[ValueDecision], protected: Collection[str]) -> Self:
        steps: dict[str, str] = {}
        refused: dict[str, set[str]] = {}
        confirmed = set()
        for decision in decisions:
            value, proposal = decision.value, decision.proposal
            if decision.field != field or value in protected:
                continue
            if decision.accepted:
                refused.pop(value, None)
                confirmed.add(value)
                steps[value] = proposal
                _break_cycle(steps, value)
            else:
                refused.setdefault(value, set()).add(proposal)
                if steps.get(value) == proposal:
                    del steps[value]
        accepted = {value: _last(steps, value) for value in steps}
        return cls(accepted, refused, {*protected, *confirmed.difference(refused), *accepted, *accepted.values()})


def _break_cycle(steps: dict[str, str], newest: str) -> None:
    """If the newest correction leads back to its own value, the older one that leaves its proposal gives way."""
    value = steps[newest]
    while value in steps and value != newest:
        value = steps[value]
    if value == newest:
        del steps[steps[newest]]


def _last(steps: dict[str, str], value: str) -> str:
    while value in steps:
        value = steps[value]
    return value
