"""Which question each reviewer sees next, so that several can work at once without meeting."""

import heapq
from collections.abc import Collection, Mapping
from typing import NamedTuple

LOAN_SECONDS = 15.0
"""An open page renews its loan every few seconds, so only a closed or sleeping page lets one lapse."""


class Loan(NamedTuple):
    review: str
    until: float


class Desk:
    """Lends each open review to one page at a time.

    >>> desk, priorities = Desk(), {"a": 0.2, "b": 0.9}
    >>> desk.lend(priorities, page="first", now=0), desk.lend(priorities, page="second", now=0)
    ('b', 'a')
    """

    def __init__(self) -> None:
        self._loans: dict[str, Loan] = {}

    def keep(self, review: str, *, page: str, now: float) -> bool:
        """Lend this review to the page, unless another has it."""
        if review in self._lent_to_others(page, now):
            return False
        self._loans[page] = Loan(review, now + LOAN_SECONDS)
        return True

    def lend(
        self, priorities: Mapping[str, float], *, page: str, now: float, skipped: Collection[str] = ()
    ) -> str | None:
        """The most useful review that no other page has."""
        passed = {*skipped, *self._lent_to_others(page, now)}
        best = heapq.nlargest(len(passed) + 1, priorities, key=priorities.__getitem__)
        chosen = next((review for review in best if review not in passed), None)
        if chosen is None:
            self._loans.pop(page, None)
        else:
            self._loans[page] = Loan(chosen, now + LOAN_SECONDS)
        return chosen

    def _lent_to_others(self, page: str, now: float) -> set[str]:
        self._loans = {holder: loan for holder, loan in self._loans.items() if loan.until > now}
        return {loan.review for holder, loan in self._loans.items() if holder != page}
