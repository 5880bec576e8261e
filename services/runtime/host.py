"""The Faust app that hosts a worker's jobs: for each, a service that owns its partitions and an agent that steps them.

Faust's own consumer and producer stay off. They acknowledge a message whose agent failed, only log a failed
send, and read uncommitted data, so delivery is the tasks' business.
"""

import asyncio
from collections.abc import AsyncIterable
from pathlib import Path

import faust
from faust.app.base import BootStrategy

from tamis.stages.protocol import Effects

from .job import Job
from .loop.member import Member, topics_of
from .loop.task import Agent, Step
from .pipeline import Pipeline


class _AgentsOnly(BootStrategy):
    enable_kafka = False
    enable_web = False
    enable_sensors = False


class Host(faust.App):
    """`stopping` is set by whoever wants the worker to stop, and by a job that cannot go on."""

    BootStrategy = _AgentsOnly

    def __init__(self, pipeline: Pipeline, address: str, snapshots: Path | None, stopping: asyncio.Event) -> None:
        super().__init__(pipeline.config.kafka.pipeline, loop=asyncio.get_running_loop())
        self.members: dict[str, Member] = {}
        self.failure: BaseException | None = None
        self._pipeline = pipeline
        self._address = address
        self._snapshots = snapshots
        self._stopping = stopping

    def add(self, job: Job) -> None:
        member = self.members[job.name] = Member(
            self._pipeline, job, self._agent_for(job), self._address, self._snapshots
        )
        host = self

        @self.service
        class Membership(faust.Service):
            async def on_start(self) -> None:
                self.running = asyncio.create_task(host._run(member))

            async def on_stop(self) -> None:
                host._stopping.set()
                await self.running

    async def on_first_start(self) -> None:
        """Faust would make a folder for tables here, and leave its channels shut until a rebalance of its own."""
        self.flow_control.resume()

    async def _run(self, member: Member) -> None:
        try:
            await member.run(self._stopping)
        except (Exception, asyncio.CancelledError) as error:
            self.failure = self.failure or error
        finally:
            self._stopping.set()

    def _agent_for(self, job: Job) -> Agent:
        channel = self.channel()
        partitions = sum(self._pipeline.partitions(topic) for topic in topics_of(self._pipeline, job))

        @self.agent(channel, name=job.name, concurrency=partitions)
        async def stepping(batches: AsyncIterable[tuple[Step, asyncio.Future[asyncio.Future[Effects]]]]) -> None:
            async for step, reply in batches:
                stepped = asyncio.ensure_future(step())
                await asyncio.wait([stepped])
                if not reply.cancelled():
                    reply.set_result(stepped)

        async def hand_over(step: Step) -> Effects:
            reply: asyncio.Future[asyncio.Future[Effects]] = asyncio.Future()
            await channel.put((step, reply))  # type: ignore[arg-type]
            return (await reply).result()

        return hand_over
