"""Asking a dedup shard a question, in this worker or in whichever one the consumer group has given it to."""

import asyncio
from typing import cast

import aiohttp
from aiokafka import TopicPartition

from tamis import nested
from tamis.errors import TamisError
from tamis.ledger import NotFoundError
from tamis.nested import Json
from tamis.stages import Shard
from tamis.stages.protocol import Topic
from tamis.web.backend import UnavailableError

from ..kafka.connection import administering
from ..loop.member import Member
from ..loop.task import NotReadyError, Task
from ..pipeline import Pipeline

_ANSWER_SECONDS = 30


class ShardUnavailableError(UnavailableError):
    """The shard is restoring, moving or not running."""

    def __init__(self, shard: int) -> None:
        super().__init__(f"Dedup shard {shard} is restoring, moving or not running. Try again in a moment.")


class Shards:
    """`local` is this worker's member of the dedup group, if it has one."""

    def __init__(self, pipeline: Pipeline, local: Member | None, token: str | None) -> None:
        self._pipeline = pipeline
        self._local = local
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._addresses: dict[int, str] = {}
        self._looking = asyncio.Lock()

    async def ask(self, shard: int, name: str, arguments: Json) -> Json:
        if self._task(shard):
            return await self.ask_here(shard, name, arguments)
        try:
            return await self._post(shard, name, arguments)
        except ShardUnavailableError:
            await self._look()
            return await self._post(shard, name, arguments)

    async def ask_here(self, shard: int, name: str, arguments: Json) -> Json:
        if not 0 <= shard < self._pipeline.shards:
            raise NotFoundError(f"There is no shard {shard}: this pipeline has {self._pipeline.shards}.")
        task = self._task(shard)
        if task is None:
            raise ShardUnavailableError(shard)
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                answer = await task.ask(lambda stage: cast(Shard, stage).query(name, arguments))
        except (NotReadyError, TimeoutError):
            raise ShardUnavailableError(shard) from None
        return answer | {"lag": task.lag} if name == "overview" else answer

    def _task(self, shard: int) -> Task | None:
        return self._local.tasks.get(TopicPartition(self._pipeline.topic(Topic.MAPPED), shard)) if self._local else None

    async def _post(self, shard: int, name: str, arguments: Json) -> Json:
        if shard not in self._addresses:
            raise ShardUnavailableError(shard)
        url = f"{self._addresses[shard]}/shards/{shard}/{name}"
        timeout = aiohttp.ClientTimeout(total=_ANSWER_SECONDS)
        try:
            async with aiohttp.request(
                "POST", url, data=nested.dumps(arguments), headers=self._headers, timeout=timeout, allow_redirects=False
            ) as response:
                status, answer = response.status, nested.loads(await response.read())
        except (aiohttp.ClientError, TimeoutError, TamisError) as error:
            raise ShardUnavailableError(shard) from error
        if status in (401, 403):
            raise UnavailableError(f"Dedup shard {shard} refused this worker. Give every worker the same token.")
        if status >= 500:
            raise ShardUnavailableError(shard)
        if status != 200:
            raise (NotFoundError if status == 404 else TamisError)(answer["error"])
        return answer

    async def _look(self) -> None:
        """Requests that fail together share one look-up."""
        if self._looking.locked():
            async with self._looking:
                return
        async with self._looking:
            try:
                self._addresses = await asyncio.to_thread(self._owners)
            except TamisError:
                self._addresses = {}

    def _owners(self) -> dict[int, str]:
        group = self._pipeline.named("dedup")
        with administering(self._pipeline.connection) as admin:
            members = admin.describe_groups([group])[group]["members"]
        return {
            shard: member["client_id"]
            for member in members
            if member["member_assignment"]
            for topic in member["member_assignment"]["assigned_partitions"]
            for shard in topic["partitions"]
        }
