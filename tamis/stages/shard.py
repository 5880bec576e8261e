"""A dedup shard: it owns the records of some partitions, and publishes every change in what is known about them."""

from collections.abc import Iterable, Sequence

import numpy as np

from tamis.arrays import Ints
from tamis.config import Config
from tamis.stages.corrections import framed
from tamis.stages.inbox import Inbox
from tamis.stages.ledger import Ledger
from tamis.stages.models import MANIFEST, Applied, from_parts
from tamis.stages.packs import Mapped, ModelPart, summarised, unpacked
from tamis.stages.protocol import Effects, Json, Received
from tamis.stages.publishing import published
from tamis.stages.queries import query
from tamis.stages.records import Records, flat, tabulated
from tamis.stages.store import NO_ROW, VERDICTS
from tamis.stages.sweeps import SWEEPS, Sweeps

_MODELS = "models/"
_ANNOUNCED = 2_000  # Records from a run over files that are published in one step.
_NO_ROWS: Ints = np.zeros(0, np.int64)


class Shard:
    def __init__(self, config: Config, shard: int) -> None:
        self._config = config
        self.ledger = Ledger(config, shard)
        self._sweeps = Sweeps(self.ledger)
        self._parts: dict[int, dict[str, bytes]] = {}
        """By epoch: the parts of the active models, and of the next while they arrive."""
        self._unpublished = _NO_ROWS
        self._last_input: float | None = None

    def restore(self, journal: Iterable[tuple[str, bytes]]) -> None:
        others = self.ledger.restore(journal)
        for key, value in others.items():
            if key.startswith(_MODELS):
                _, epoch, name = key.split("/", 2)
                self._parts.setdefault(int(epoch), {})[name] = value
        self._activate()
        self._sweeps.restore(others.get(SWEEPS))
        self._unpublished = np.flatnonzero(self.ledger.store["revision"] == 0)

    def query(self, name: str, arguments: Json) -> Json:
        answer = query(self.ledger, name, arguments)
        return answer | {"rescanning": self._sweeps.is_rescanning} if name == "overview" else answer

    def gauges(self) -> dict[str, float]:
        store, sizes = self.ledger.store, self.ledger.census.sizes
        return {
            "stored_records": len(store),
            "entities": int(np.count_nonzero(sizes)),
            "largest_entity": int(sizes.max(initial=0)),
            "open_reviews": int(np.count_nonzero(store["live"] & (store["candidate"] != NO_ROW))),
            "rescan_remaining": self._sweeps.remaining,
            "model_epoch": self.ledger.models.epoch,
        }

    def step(self, messages: Sequence[Received], now: float) -> Effects:
        effects = Effects()
        inbox = Inbox(unpacked(messages, effects.dead), self.ledger.store, self._config)
        has_input = bool(inbox.records or inbox.deleted or inbox.decisions or inbox.overtaken)
        if has_input or self._last_input is None:
            self._last_input = now
        self._take_models(inbox.parts, effects)
        is_quiet = now - self._last_input >= self._config.epoch.quiet_seconds
        has_begun = not len(self._unpublished) and self._sweeps.begin_if_due(now, is_quiet)
        self._sweeps.learn(len(inbox.records))
        if has_input or has_begun or self._is_busy:
            effects.counts["rescans", ""] = int(has_begun)
            self._work(inbox, is_quiet, effects)
            waits = (now - item.record.timestamp for item in inbox.records.values())
            effects.samples["latency_seconds"] = [max(0.0, wait) for wait in waits]
        effects.journal.update(self._sweeps.journal())
        effects.busy = self._is_busy
        return effects

    @property
    def _is_busy(self) -> bool:
        return bool(self._sweeps.remaining or len(self._unpublished))

    def _work(self, inbox: Inbox, is_quiet: bool, effects: Effects) -> None:
        """Take the batch and one slice of what is waiting, settle both at once, and publish and journal the result."""
        ledger = self.ledger
        rows = self._take_records(inbox, effects)
        firsts = rows[ledger.store["revision"][rows] == 0]
        self._sweeps.advance(is_quiet)
        self._announce()
        settled = ledger.settle()
        effects.messages += published(ledger, settled)
        effects.journal.update(ledger.journal())
        effects.counts["revisions", ""] = len(settled.revised)
        effects.counts["groups_cut_short", ""] = settled.cut_short
        self._measure(rows, firsts, effects)

    def _take_models(self, parts: list[ModelPart], effects: Effects) -> None:
        """Journal the parts as they come. Their manifest activates them, and drops those of earlier epochs."""
        for part in parts:
            self._parts.setdefault(part.epoch, {})[part.key] = part.content
            effects.journal[f"{_MODELS}{part.epoch}/{part.key}"] = part.content
        if any(part.key == MANIFEST for part in parts):
            self._activate()
            for epoch in [epoch for epoch in self._parts if epoch < self.ledger.models.epoch]:
                effects.journal |= dict.fromkeys(f"{_MODELS}{epoch}/{key}" for key in self._parts.pop(epoch))

    def _activate(self) -> None:
        whole = [epoch for epoch, parts in self._parts.items() if MANIFEST in parts]
        if whole and (models := from_parts(self._parts[max(whole)], self._config)):
            self.ledger.activate(models)

    def _take_records(self, inbox: Inbox, effects: Effects) -> Ints:
        """Apply the batch to the ledger, and keep the reducer's counts at one for each live record."""
        ledger, config = self.ledger, self._config
        deleted = ledger.delete(list(inbox.deleted))
        ledger.decide(inbox.decisions)
        items = list(inbox.records.values())
        rows, replaced = self._store(items) if items else (_NO_ROWS, _NO_ROWS)
        self._sweeps.note(changes=len(rows) + len(deleted), decisions=len(inbox.decisions))
        effects.counts["records", "stored"] = len(rows)
        effects.counts["records", "deleted"] = len(deleted)

        if config.runs("values") or config.runs("points"):
            if len(uncounted := rows[np.array([not item.counted for item in items], bool)]):
                effects.messages += summarised(ledger.originals(uncounted), config)
            if len(gone := np.append(deleted, replaced)):
                effects.messages += summarised(ledger.originals(gone), config, retract=True)
            if overtaken := [item.record.document for item in inbox.overtaken if item.counted]:
                effects.messages += summarised(tabulated(flat(overtaken)), config, retract=True)
        return rows

    def _store(self, items: list[Mapped]) -> tuple[Ints, Ints]:
        ledger = self.ledger
        _, ids, sources, partitions, origins, _, _, documents = zip(*(item.record for item in items), strict=True)
        fields = tabulated(flat(documents), ledger.store.fields.names)
        rows, replaced = ledger.upsert(Records.of(fields, ids, sources, partitions, origins, documents))
        if all(item.epoch == ledger.models.epoch for item in items):
            changes = framed([item.changes for item in items])
            ledger.amend(rows, Applied(changes, np.array([item.cluster for item in items])))
        else:
            # A mapper that is behind must not bring back a correction that a person has since refused.
            ledger.amend(rows, ledger.models.apply(fields))
        return rows, replaced

    def _announce(self) -> None:
        rows, self._unpublished = self._unpublished[:_ANNOUNCED], self._unpublished[_ANNOUNCED:]
        self.ledger.announce(rows[self.ledger.store["revision"][rows] == 0])

    def _measure(self, rows: Ints, firsts: Ints, effects: Effects) -> None:
        store = self.ledger.store
        verdicts = np.bincount(store["verdict"][firsts], minlength=len(VERDICTS)).tolist()
        effects.counts |= {("verdicts", name): count for name, count in zip(VERDICTS, verdicts, strict=True)}
        effects.counts["corrections", ""] = int(store.corrections.counts[rows].sum())
        effects.samples["score"] = store["score"][firsts].tolist()
