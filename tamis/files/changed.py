"""Which entities have changed since a run last said so, for whoever updates another system from the outputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson
import polars as pl

from tamis.arrays import Array, Ints
from tamis.ledger import Ledger

TAG = "changed"
ENTITY_CHANGES = pl.Schema(dict.fromkeys(("entity", "change", "other"), pl.String))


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
        live, gone = self.live(ledger), self.touched[ledger.sizes[self.touched] == 0]
        entities = np.concatenate([live, gone])
        origins = [None if entity < self.known else ledger.split_from(entity) for entity in live.tolist()]
        others = np.array(
            [-1 if other is None else other for other in (*origins, *map(ledger.merged_into, gone.tolist()))], int
        )
        is_gone, is_new = ledger.sizes[entities] == 0, entities >= self.known
        changes = np.select(
            [is_gone & (others >= 0), is_gone, is_new & (others >= 0), is_new],
            ["merged", "deleted", "split", "new"],
            "updated",
        )
        named = ledger.entity_ids(others).scatter(np.flatnonzero(others < 0), None)
        return pl.DataFrame(
            [ledger.entity_ids(entities).to_list(), changes.tolist(), named.to_list()], ENTITY_CHANGES, orient="col"
        )
