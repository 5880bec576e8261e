"""The review service: the review page over the review and decisions topics, and the dedup shards' answers."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from aiohttp import web

from tamis.web.app import add_routes

from ..runtime.http.shards import Shards
from ..runtime.kafka.pulse import Pulse
from ..runtime.pipeline import Pipeline
from .backend import StreamBackend
from .following import Follower
from .health import Health


def attach(app: web.Application, pipeline: Pipeline, shards: Shards, pulse: Pulse) -> Callable[[], bool]:
    """Serve the page from this application. What is returned tells whether the open reviews have all been read."""
    follower = Follower(pipeline)
    add_routes(app, StreamBackend(pipeline, shards, follower, Health(pipeline, pulse)))

    async def following(_: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(follower.run())
        yield
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    app.cleanup_ctx.append(following)
    return lambda: follower.caught_up
