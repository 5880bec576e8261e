"""People's answers about pairs of rows."""

import numpy as np

from tamis.arrays import Bools, Ints
from tamis.dedup.pairs import pair_codes


class Decisions:
    def __init__(self) -> None:
        self._about: dict[int, dict[int, bool]] = {}

    def set(self, row: int, other: int, same: bool | None) -> None:
        """Record an answer, or with None forget it."""
        for one, two in ((row, other), (other, row)):
            answers = self._about.setdefault(one, {})
            answers.pop(two, None)
            if same is not None:
                answers[two] = same
            if not answers:
                del self._about[one]

    def drop(self, rows: Ints) -> None:
        for row in rows.tolist() if self._about else ():
            for other in list(self._about.get(row, {})):
                self.set(row, other, None)

    def about(self, rows: Ints | None = None) -> tuple[Ints, Bools]:
        """The answered pairs that involve these rows, or all of them, as sorted codes, and the answers."""
        if not self._about:
            return np.empty(0, np.int64), np.empty(0, bool)
        involved = self._about.keys() if rows is None else self._about.keys() & rows.tolist()
        found = [(row, other, same) for row in involved for other, same in self._about[row].items()]
        left, right, same = np.array(found, np.int64).reshape(-1, 3).T
        codes, first = np.unique(pair_codes(left, right), return_index=True)
        return codes, same[first].astype(bool)
