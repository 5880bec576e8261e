"""The routes. Those under /api are the page's own; static/openapi.json describes them all."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field

from tamis.nested import Json
from tamis.web import presenting
from tamis.web.backend import Backend, UnavailableError
from tamis.web.exchange import answering, read_as, read_object
from tamis.web.reviewing import ReviewRoutes
from tamis.web.trusting import TrustRoutes

STATIC = Path(__file__).parent / "static"
SEARCH_LIMIT = 50


class Search(BaseModel):
    text: Annotated[str, Field(max_length=200)]


def add_routes(app: web.Application, backend: Backend) -> None:
    """Serve the page, the check and the look-ups from this application, which should have `access.guard`."""
    reviewing, trusting = ReviewRoutes(backend), TrustRoutes(backend)
    public, page = PublicRoutes(backend), PageRoutes(backend, trusting)
    app.add_routes(
        [
            web.get("/", _file("index.html")),
            web.get("/openapi.json", _file("openapi.json")),
            web.static("/static", STATIC),
            web.post("/check", answering(public.check)),
            web.get(r"/records/{key:[\s\S]+}", answering(public.record)),
            web.get("/entities/{id}", answering(public.entity)),
            web.get("/api/status", answering(page.status)),
            web.get("/api/overview", answering(page.overview)),
            web.get("/api/entities/{id}", answering(page.entity)),
            web.post("/api/search", answering(page.search)),
            web.post("/api/next", answering(reviewing.next)),
            web.post("/api/detach", answering(reviewing.detach)),
            web.post("/api/decisions", answering(reviewing.decide)),
            web.post("/api/apply", answering(page.apply)),
            web.post("/api/preview", answering(trusting.preview)),
            web.get("/api/fields", answering(trusting.fields)),
            web.post("/api/fields", answering(trusting.choose_fields)),
            web.post("/api/spellings", answering(trusting.spellings)),
            web.post("/api/audit", answering(trusting.audit)),
        ]
    )


def _file(name: str) -> Handler:
    async def handler(request: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / name)

    return handler


class PublicRoutes:
    """For other programs. None of them changes anything."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def check(self, request: web.Request) -> Json:
        source = {"source": request.query["source"]} if "source" in request.query else {}
        return await self._backend.query("check", {"record": await read_object(request), **source})

    async def record(self, request: web.Request) -> Json:
        return await self._backend.query("record", {"key": request.match_info["key"]})

    async def entity(self, request: web.Request) -> Json:
        return await self._backend.query("entity", {"id": request.match_info["id"]})


class PageRoutes:
    """For the page. What a person types travels in bodies, which proxies do not log."""

    def __init__(self, backend: Backend, trusting: TrustRoutes) -> None:
        self._backend, self._trusting = backend, trusting

    async def status(self, request: web.Request) -> Json:
        """It answers whatever is down."""
        backend = self._backend
        trouble = await backend.trouble()
        learning = None if trouble else await self._trusting.learning()
        counts = {"backlog": self._backlog(), "unapplied": backend.unapplied}
        return {"name": backend.name, **counts, "trouble": trouble, "learning": learning}

    async def overview(self, request: web.Request) -> Json:
        found = await self._backend.query("overview", {})
        answers = self._backend.answers
        decisions = found.get("decisions", answers.about_pairs) + answers.about_values
        return found | {"reviews": self._backlog(), "decisions": decisions}

    async def entity(self, request: web.Request) -> Json:
        return presenting.entity(await self._backend.query("entity", {"id": request.match_info["id"]}))

    async def search(self, request: web.Request) -> Json:
        body = await read_as(Search, request)
        found = await self._backend.query("search", {"text": body.text, "limit": SEARCH_LIMIT})
        return {"entities": [presenting.flat(entity) for entity in found["entities"]], "limit": SEARCH_LIMIT}

    async def apply(self, request: web.Request) -> Json:
        await self._backend.apply()
        return await self.status(request)

    def _backlog(self) -> int:
        with suppress(UnavailableError):
            return len(self._backend.priorities)
        return 0
