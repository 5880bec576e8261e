"""What a person is asked about a value, and what they answer."""

from dataclasses import dataclass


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


@dataclass(frozen=True)
class ValueDecision:
    """An answer, asked for or not. Of two that disagree, the later holds."""

    field: str
    value: str
    proposal: str
    accepted: bool
