"""A worker's HTTP port: metrics, health, and the queries of the shards that it holds."""

import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from tamis.errors import TamisError
from tamis.nested import Json
from tamis.web.exchange import answering, read_object
from tamis.web.listening import listen, url_of

from ..kafka.pulse import Pulse
from ..loop.member import Member
from .shards import Shards

_EVERY_ADDRESS = ("0.0.0.0", "::")
_SILENT_SECONDS = 15
"""Longer than a cluster takes to replace a leader."""


@dataclass(frozen=True)
class Port:
    """A bound socket, and the URL by which other workers reach it."""

    socket: socket.socket
    url: str


def bind(host: str, port: int, advertise: str | None) -> Port:
    if advertise is not None and not advertise.startswith(("http://", "https://")):
        raise TamisError(f"--advertise: expected a URL such as http://dedup:8080, but found {advertise!r}.")
    bound, name = listen(host, port), socket.gethostname() if host in _EVERY_ADDRESS else host
    return Port(bound, (advertise or url_of(name, bound)).rstrip("/"))


def add_probes(
    app: web.Application, members: Sequence[Member], pulse: Pulse, conditions: Sequence[Callable[[], bool]]
) -> None:
    """`conditions` are what else must hold for the worker to be ready."""

    async def live(_: web.Request) -> web.Response:
        stuck = [task.name for member in members for task in member.tasks.values() if task.stuck]
        return web.Response(text=f"stuck: {'; '.join(stuck)}\n", status=503) if stuck else web.Response(text="live\n")

    async def ready(_: web.Request) -> web.Response:
        if pulse.silence > _SILENT_SECONDS:
            return web.Response(text="Kafka does not answer\n", status=503)
        if all(member.ready for member in members) and all(holds() for holds in conditions):
            return web.Response(text="ready\n")
        return web.Response(text="joining or restoring\n", status=503)

    app.router.add_get("/metrics", make_aiohttp_handler())
    app.router.add_get("/livez", live)
    app.router.add_get("/readyz", ready)


def add_queries(app: web.Application, shards: Shards) -> None:
    async def query(request: web.Request) -> Json:
        shard, name = int(request.match_info["shard"]), request.match_info["query"]
        return await shards.ask_here(shard, name, await read_object(request))

    app.router.add_post("/shards/{shard:[0-9]{1,4}}/{query:[a-z]{1,20}}", answering(query))
