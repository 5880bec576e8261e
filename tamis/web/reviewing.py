"""The page's routes for questions and answers."""

import asyncio
import time
from datetime import UTC, datetime
from typing import Annotated

from aiohttp import web
from pydantic import BaseModel, Field

from tamis.nested import Json
from tamis.records.decisions import Decision
from tamis.web import presenting
from tamis.web.answers import subject_of, subjects
from tamis.web.backend import Backend
from tamis.web.desk import Desk
from tamis.web.exchange import ShortText, read_as

_REMEMBERED_REPLIES = 1_000


class Next(BaseModel):
    page: ShortText
    showing: ShortText | None = None
    undone: bool = False
    skipped: Annotated[list[ShortText], Field(max_length=2_000)] = []


class DecisionsBody(BaseModel):
    who: ShortText
    review: ShortText | None = None
    attempt: ShortText | None = None
    decisions: Annotated[list[Json], Field(min_length=1, max_length=5_000)]


class MemberBody(BaseModel):
    key: str


class ReviewRoutes:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._desk = backend, Desk()
        self._deciding = asyncio.Lock()
        self._replies: dict[str, Json] = {}

    async def next(self, request: web.Request) -> Json:
        """The question that the page is `showing`, or else why that is `gone`, and another.

        One that was just `undone` is kept for the page, although a stream has yet to ask it again.
        """
        body, priorities, now = await read_as(Next, request), self._backend.priorities, time.monotonic()
        lent, gone = body.showing, None
        if lent and lent not in priorities and (not body.undone or self._backend.answers.get(subject_of(lent))):
            gone = "settled"
        elif lent and not self._desk.keep(lent, page=body.page, now=now):
            gone = "taken"
        if gone or not lent:
            lent = self._desk.lend(priorities, page=body.page, now=now, skipped=body.skipped)
        review = await self._backend.review(lent) if lent and lent in priorities else None
        question = await presenting.question(review, self._backend) if review else None
        return {"review": question, "backlog": len(priorities), "gone": gone}

    async def detach(self, request: web.Request) -> Json:
        """The decisions that would take a member out of its entity, and those that would then put it back."""
        member = {"key": (await read_as(MemberBody, request)).key}
        decisions = (await self._backend.query("detach", member))["decisions"]
        standing = (await self._backend.query("record", member))["decisions"]
        overruled = [decision for decision in standing if decision["decision"] == "yes"]
        return {"decisions": decisions, "undo": [one | {"decision": "undo"} for one in decisions] + overruled}

    async def decide(self, request: web.Request) -> Json:
        """An `attempt` that comes again, because its reply was lost, gets that reply and is not recorded twice."""
        body = await read_as(DecisionsBody, request)
        async with self._deciding:
            if (reply := self._replies.get(body.attempt or "")) is None:
                reply = await self._record(body)
            if body.attempt:
                self._replies[body.attempt] = reply
            if len(self._replies) > _REMEMBERED_REPLIES:
                del self._replies[next(iter(self._replies))]
        return reply

    async def _record(self, body: DecisionsBody) -> Json:
        """An answer takes the place of the whole answer before it. An undo never touches someone else's."""
        stamp = {"who": body.who, "when": datetime.now(UTC).isoformat(timespec="seconds"), "review": body.review}
        decisions, answers = [Decision.parse(one | stamp) for one in body.decisions], self._backend.answers
        standing = answers.get(subjects(decisions[0])[0]) if body.review else None
        earlier = standing and {"who": standing.who, "decisions": [one.to_json() for one in standing.decisions]}
        if decisions[0].decision != "undo":
            undoing = [one.model_copy(update=stamp | {"decision": "undo"}) for one in answers.overruled(decisions)]
            await self._backend.decide([*undoing, *decisions])
            return {"earlier": earlier}
        if standing and standing.who != body.who:
            return {"earlier": earlier}
        await self._backend.decide(decisions)
        return {"earlier": None}
