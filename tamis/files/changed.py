"""Which entities have changed since a run last said so, for whoever updates another system from the outputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson
import polars as pl

from tamis.arrays import Array, Ints, parts_of
from tamis.ledger import Ledger

TAG = "changed"
ENTITY_CHANGES = pl.Schema(dict.fromkeys(("entity", "change", "other"), pl.String))
_AT_ONCE = 100_000


@dataclass(frozen=True)
class Changed:
    """It is kept in the state until the outputs are in place, so neither a kill nor `tamis forget` hides a change."""

    known: int
    """The entities that were reported have lower numbers."""
    touched: Ints
    """Those of them that have changed."""
    is_reported: bool = False

    @classmethod
    def resumed(cls, tag: str | None, ledger: Ledger, again: bool) -> Self:
        """A run that is only done `again`, with more decisions, adds to its own list."""
        known, touched, is_reported = orjson.loads(tag) if tag else (0, [], True)
        if is_reported and not (again and tag):
            known, touched = len(ledger.sizes), []
        return cls(known, np.array(touched, np.int64))

    def tag(self) -> dict[str, str]:
        return {TAG: orjson.dumps([self.known, self.touched.tolist(), self.is_reported]).decode()}

    def since(self, before: Array, ledger: Ledger) -> Self:
        """`before` is what `Ledger.digests` gave."""
        differing = np.flatnonzero(before[: self.known] != ledger.digests()[: self.known])
        return type(self)(self.known, np.union1d(self.touched, differing))

    def live(self, ledger: Ledger) -> Ints:
        entities = np.concatenate([self.touched, np.arange(self.known, len(ledger.sizes))])
        return np.compress(ledger.sizes[entities] > 0, entities)

    def table(self, ledger: Ledger) -> pl.DataFrame:
        """`other` is the entity that one was merged into, or split from."""
        entities = np.concatenate([self.live(ledger), self.touched[ledger.sizes[self.touched] == 0]])
        parts = (self._lines(ledger, some) for some in parts_of(entities, _AT_ONCE))
        return pl.concat([ENTITY_CHANGES.to_frame(), *parts])

    def _lines(self, ledger: Ledger, entities: Ints) -> pl.DataFrame:
        is_gone, is_new = ledger.sizes[entities] == 0, entities >= self.known
        others = np.full(len(entities), -1)
        for chosen, other_of in ((is_new, ledger.split_from), (is_gone, ledger.merged_into)):
            others[chosen] = [-1 if other is None else other for other in map(other_of, entities[chosen].tolist())]
        changes = np.select(
            [is_gone & (others >= 0), is_gone, is_new & (others >= 0), is_new],
            ["merged", "deleted", "split", "new"],
            "updated",
        )
        named = ledger.entity_ids(others).scatter(np.flatnonzero(others < 0), None)
        return pl.DataFrame({"entity": ledger.entity_ids(entities), "change": changes, "other": named}, ENTITY_CHANGES)
