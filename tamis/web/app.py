"""The routes. Those under /api are the page's own; static/openapi.json describes them all."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, StringConstraints

from tamis.nested import Json
from tamis.records.decisions import Decision
from tamis.web import presenting
from tamis.web.backend import Backend
from tamis.web.desk import Answer, Desk
from tamis.web.exchange import answering, read_as, read_object

STATIC = Path(__file__).parent / "static"
SEARCH_LIMIT = 50

ShortText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Next(BaseModel):
    page: ShortText
    showing: ShortText | None = None
    skipped: Annotated[list[ShortText], Field(max_length=2_000)] = []


class DecisionsBody(BaseModel):
    who: ShortText
    review: ShortText | None = None
    decisions: Annotated[list[Json], Field(min_length=1, max_length=5_000)]


class Search(BaseModel):
    text: Annotated[str, Field(max_length=200)]


class MemberBody(BaseModel):
    key: str


def add_routes(app: web.Application, backend: Backend) -> None:
    """Serve the page, the check and the look-ups from this application, which should have `access.guard`."""
    public, page = PublicRoutes(backend), PageRoutes(backend)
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
            web.post("/api/next", answering(page.next)),
            web.post("/api/detach", answering(page.detach)),
            web.post("/api/decisions", answering(page.decide)),
            web.post("/api/apply", answering(page.apply)),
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

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._desk = Desk()

    async def status(self, request: web.Request) -> Json:
        return {"name": self._backend.name, "backlog": self._backlog(), "unapplied": self._backend.unapplied}

    async def overview(self, request: web.Request) -> Json:
        return await self._backend.query("overview", {}) | {"reviews": self._backlog()}

    async def entity(self, request: web.Request) -> Json:
        return presenting.entity(await self._backend.query("entity", {"id": request.match_info["id"]}))

    async def search(self, request: web.Request) -> Json:
        body = await read_as(Search, request)
        found = await self._backend.query("search", {"text": body.text, "limit": SEARCH_LIMIT})
        return {"entities": [presenting.flat(entity) for entity in found["entities"]], "limit": SEARCH_LIMIT}

    async def next(self, request: web.Request) -> Json:
        body = await read_as(Next, request)
        lent = self._desk.lend(
            self._backend.priorities, page=body.page, now=time.monotonic(), showing=body.showing, skipped=body.skipped
        )
        review = await self._backend.review(lent) if lent else None
        question = await presenting.question(review, self._backend) if review else None
        return {"review": question, "backlog": self._backlog()}

    async def detach(self, request: web.Request) -> Json:
        """The decisions that would take a member out of its entity, and those that would then put it back."""
        member = {"key": (await read_as(MemberBody, request)).key}
        decisions = (await self._backend.query("detach", member))["decisions"]
        standing = (await self._backend.query("record", member))["decisions"]
        overruled = [decision for decision in standing if decision["decision"] == "yes"]
        return {"decisions": decisions, "undo": [one | {"decision": "undo"} for one in decisions] + overruled}

    async def decide(self, request: web.Request) -> Json:
        body = await read_as(DecisionsBody, request)
        stamp = {"who": body.who, "when": datetime.now(UTC).isoformat(timespec="seconds"), "review": body.review}
        decisions = [Decision.parse(decision | stamp) for decision in body.decisions]
        await self._backend.decide(decisions)
        earlier = None
        if body.review and decisions[0].decision == "undo":
            self._desk.undone(body.review)
        elif body.review:
            answer = Answer(body.who, [decision.to_json() for decision in decisions])
            earlier = self._desk.answered(body.review, answer, time.monotonic())
        return {"earlier": earlier._asdict() if earlier else None}

    async def apply(self, request: web.Request) -> Json:
        await self._backend.apply()
        return await self.status(request)

    def _backlog(self) -> int:
        return self._desk.backlog(self._backend.priorities)
