"""The net effect of a shard's batch, so that any mix of items costs one delete, one decide and one upsert."""

from collections.abc import Sequence

from tamis import nested
from tamis.errors import TamisError
from tamis.ledger import Ledger
from tamis.records.decisions import Decision
from tamis.records.identity import partition_of
from tamis.records.limits import admit
from tamis.stages.arrivals import Tombstone
from tamis.stages.packs import Item, Mapped, ModelPart
from tamis.store.record_store import NO_ROW


class NetEffect:
    """Applying `deleted`, then `decisions`, then `records` has the effect of applying the items one by one."""

    def __init__(self, items: Sequence[Item], ledger: Ledger) -> None:
        self.deleted: dict[str, None] = {}
        self.decisions: list[Decision] = []
        self.records: dict[str, Mapped] = {}
        self.overtaken: list[Mapped] = []
        """Records that a later item of the batch replaced or deleted."""
        self.parts: list[ModelPart] = []
        self._ledger = ledger
        # For each origin that a tombstone names: the keys that came under it, latest last.
        self._holders: dict[str, dict[str, None]] = {item.origin: {} for item in items if isinstance(item, Tombstone)}
        for origin, key in ledger.published_under(list(self._holders)) if self._holders else ():
            self._holders[origin][key] = None
        for item in items:
            if isinstance(item, Mapped):
                self._arrive(item)
            elif isinstance(item, Tombstone):
                self._delete(item.origin)
            elif isinstance(item, Decision):
                self.decisions.append(item)
            elif isinstance(item, ModelPart):
                self.parts.append(item)

    def _arrive(self, item: Mapped) -> None:
        key = item.record.key
        if item.record.unchanged:
            item = self._completed(item)
        if key in self.records:
            self.overtaken.append(self.records[key])
        self.records[key] = item
        if (holders := self._holders.get(item.record.origin)) is not None:
            holders.pop(key, None)
            holders[key] = None

    def _delete(self, origin: str) -> None:
        """Delete the latest record under a message key. Each partition has its own, as it might have its own shard."""
        holders = self._holders[origin]
        latest = {partition_of(key, self._ledger.config): key for key in holders if self._is_under(key, origin)}
        for key in latest.values():
            del holders[key]
            self.deleted[key] = None
            if key in self.records:
                self.overtaken.append(self.records.pop(key))
            if self.decisions:
                self.decisions = [decision for decision in self.decisions if key not in decision.pair]

    def _is_under(self, key: str, origin: str) -> bool:
        """A record may have come again under another message key."""
        return self.records[key].record.origin == origin if key in self.records else key not in self.deleted

    def _completed(self, item: Mapped) -> Mapped:
        """Fill in the fields that a change event left out as unchanged."""
        earlier = self._document(item.record.key)
        if earlier is None:
            return item
        before = nested.loads(earlier)
        record = nested.loads(item.record.document) | {
            name: before[name] for name in item.record.unchanged if name in before
        }
        try:
            return item._replace(record=item.record._replace(document=admit(record)[0]))
        except TamisError:  # Together they are past a limit. The new values matter more.
            return item

    def _document(self, key: str) -> str | None:
        if key in self.records:
            return self.records[key].record.document
        rows = self._ledger.find([key])
        return None if key in self.deleted or rows[0] == NO_ROW else self._ledger.documents(rows)[0]
