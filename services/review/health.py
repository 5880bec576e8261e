"""Which of a pipeline's services are down and how much input waits, as its consumer groups show it."""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple

from kafka import TopicPartition
from kafka.admin import OffsetSpec

from tamis.errors import TamisError
from tamis.stages.protocol import Topic

from ..runtime.kafka.connection import administering
from ..runtime.kafka.pulse import Pulse
from ..runtime.pipeline import Pipeline

_FRESH_SECONDS, _PATIENCE_SECONDS, _SILENT_SECONDS = 1.5, 1.0, 5
_NO_BROKER = "Kafka does not answer. No answer can be saved until it is back, and the figures stand still."
_MEANWHILE = {
    "mapper": "new records are not read",
    "reducer": "answers about spellings wait",
    "dedup": "new records get no verdict, and entities cannot be looked up",
}


class Findings(NamedTuple):
    down: list[str]
    waiting: int
    """Messages that the mappers and the shards have yet to handle."""


class Health:
    """It looks only while a page asks."""

    def __init__(self, pipeline: Pipeline, pulse: Pulse) -> None:
        self._pipeline, self._pulse = pipeline, pulse
        self._findings, self._found_at = Findings([], 0), 0.0
        self._looking: asyncio.Task[None] | None = None

    @property
    def has_broker(self) -> bool:
        return self._pulse.silence < _SILENT_SECONDS

    async def findings(self) -> Findings:
        """The latest, if newer ones do not come soon."""
        if self.has_broker and time.monotonic() - self._found_at > _FRESH_SECONDS:
            if self._looking is None or self._looking.done():
                self._looking = asyncio.create_task(asyncio.to_thread(self._look))
            await asyncio.wait([self._looking], timeout=_PATIENCE_SECONDS)
        return self._findings

    async def trouble(self) -> str | None:
        down = (await self.findings()).down
        if not self.has_broker:
            return _NO_BROKER
        stopped = [f"The {name} service is not running: {_MEANWHILE[name]}." for name in down]
        return " ".join([*stopped, "Your answers are saved, and take effect when all is back."]) if down else None

    def _look(self) -> None:
        pipeline, config = self._pipeline, self._pipeline.config
        needed = {
            "mapper": True,
            "reducer": config.runs("values") or config.runs("points"),
            "dedup": config.runs("dedup"),
        }
        reading = {"mapper": pipeline.record_topics, "dedup": [pipeline.topic(Topic.MAPPED)] * config.runs("dedup")}
        with suppress(TamisError), administering(pipeline.connection) as admin:
            known = {group["group_id"] for group in admin.list_groups()} & set(map(pipeline.named, needed))
            running = {name for name, group in admin.describe_groups(sorted(known)).items() if group["members"]}
            waiting = 0
            for service, topics in reading.items():
                partitions = [TopicPartition(name, n) for name in topics for n in range(pipeline.partitions(name))]
                group = pipeline.named(service)
                done = admin.list_group_offsets({group: partitions})[group] if partitions else {}
                starts, ends = (
                    admin.list_partition_offsets(dict.fromkeys(partitions, end))
                    for end in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
                )
                for partition in partitions:
                    position = max(starts[partition].offset, done[partition].offset if partition in done else 0)
                    waiting += max(0, ends[partition].offset - position)
            down = [name for name, is_needed in needed.items() if is_needed and pipeline.named(name) not in running]
            self._findings, self._found_at = Findings(down, waiting), time.monotonic()
