"""Which question each reviewer sees next, so that several can work at once without meeting."""

import heapq
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tamis.nested import Json

LOAN_SECONDS = 15.0
"""An open page renews its loan every few seconds, so only a closed page lets one lapse."""

SETTLING_SECONDS = 10.0
"""An answered review stays hidden at least this long: on a stream, an undo just before may yet bring it back."""

REMEMBERED_ANSWERS = 10_000
"""Enough to notice that two people answered one question."""


class Answer(NamedTuple):
    who: str
    decisions: list[Json]


class Loan(NamedTuple):
    review: str
    until: float


class Desk:
    """Lends each open review to one page at a time, and hides those whose answers are still on their way.

    >>> desk, priorities = Desk(), {"a": 0.2, "b": 0.9}
    >>> desk.lend(priorities, page="first", now=0), desk.lend(priorities, page="second", now=0)
    ('b', 'a')
    """

    def __init__(self) -> None:
        self._loans: dict[str, Loan] = {}
        self._hidden_since: dict[str, float] = {}
        self._answers: dict[str, Answer] = {}

    def lend(
        self,
        priorities: Mapping[str, float],
        *,
        page: str,
        now: float,
        showing: str | None = None,
        skipped: Collection[str] = (),
    ) -> str | None:
        """The review that this page shows, while it stays open; else the most useful one that no other page has."""
        self._expire(priorities, now)
        self._loans.pop(page, None)
        chosen = showing
        if chosen not in priorities or chosen in self._hidden_since:
            passed = {*skipped, *self._hidden_since, *(loan.review for loan in self._loans.values())}
            best = heapq.nlargest(len(passed) + 1, priorities, key=priorities.__getitem__)
            chosen = next((review for review in best if review not in passed), None)
        if chosen is not None:
            self._loans[page] = Loan(chosen, now + LOAN_SECONDS)
        return chosen

    def backlog(self, priorities: Mapping[str, float]) -> int:
        """How many reviews nobody has answered."""
        return len(priorities) - sum(review in priorities for review in self._hidden_since)

    def answered(self, review: str, answer: Answer, now: float) -> Answer | None:
        """Hide the review. Returns the answer that this one replaces, if there was one."""
        earlier = self._answers.pop(review, None)
        self._answers[review] = answer
        self._hidden_since[review] = now
        if len(self._answers) > REMEMBERED_ANSWERS:
            del self._answers[next(iter(self._answers))]
        return earlier

    def undone(self, review: str) -> None:
        """Offer the review again."""
        self._answers.pop(review, None)
        self._hidden_since.pop(review, None)

    def _expire(self, priorities: Mapping[str, float], now: float) -> None:
        self._loans = {page: loan for page, loan in self._loans.items() if loan.until > now}
        self._hidden_since = {
            review: since
            for review, since in self._hidden_since.items()
            if review in priorities or now - since < SETTLING_SECONDS
        }
