"""The page's routes for finding out whether a result can be trusted: its fields, its spellings and its accuracy."""

import math
from contextlib import suppress
from typing import Annotated, Literal

import numpy as np
import tomli_w
from aiohttp import web
from pydantic import BaseModel, Field

from tamis.dedup.score.audit import QUESTIONS, UNSEEN, Audit, estimate_together
from tamis.dedup.settings import KindName
from tamis.errors import TamisError
from tamis.nested import Json
from tamis.values import clusters_of
from tamis.values.clusters import SpellingCluster
from tamis.web import presenting
from tamis.web.backend import Backend
from tamis.web.exchange import read_as
from tamis.wire import digest

_CLUSTERS, _VARIANTS = 50, 50
"""So many are shown at once."""
_STEADY_ANSWERS, _STEADY_SHARE = 10, 0.002
"""Answers have stopped changing the result when so many in a row move fewer pairs than this share of the records."""


class FieldChoice(BaseModel):
    columns: list[str] | None = None
    kind: KindName | None = None
    role: Literal["identity", "description", "event"] | None = None


class FieldChoices(BaseModel):
    fields: Annotated[dict[str, FieldChoice], Field(max_length=500)]


class Page(BaseModel):
    field: str | None = None
    start: Annotated[int, Field(ge=0)] = 0


class AuditAnswers(BaseModel):
    answers: Annotated[dict[str, bool], Field(max_length=10_000)] = {}
    skipped: Annotated[list[str], Field(max_length=10_000)] = []
    anew: bool = False


class TrustRoutes:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._audits: list[tuple[Audit, list[Json]]] | None = None
        self._moved: dict[int, tuple[int, int]] = {}
        """By the number of answers that a model had learned from, how many pairs they joined and parted."""

    async def learning(self) -> Json | None:
        """What the answers have done beyond their own pairs, and whether more of them still change anything."""
        with suppress(TamisError):
            now = await self._backend.query("learning", {})
            answers, moved = now["answers"], (now["joined"], now["parted"])
            self._moved = {count: then for count, then in self._moved.items() if count < answers} | {answers: moved}
            steady_since = answers
            for count, then in reversed(self._moved.items()):
                if np.abs(np.subtract(moved, then)).sum() > max(1, _STEADY_SHARE * now["records"]):
                    break
                steady_since = count
            return now | {"steady_for": answers - steady_since if answers - steady_since >= _STEADY_ANSWERS else 0}
        return None

    async def fields(self, request: web.Request) -> Json:
        return await self._backend.query("fields", {})

    async def choose_fields(self, request: web.Request) -> Json:
        """The settings as TOML and, where they can be tried at once, their effect."""
        chosen = {
            name: one.model_dump(exclude_none=True)
            for name, one in (await read_as(FieldChoices, request)).fields.items()
        }
        effect = None if self._backend.unapplied is None else await self._backend.preview(chosen)
        return {"toml": tomli_w.dumps({"dedup": {"fields": chosen}}), "effect": effect}

    async def preview(self, request: web.Request) -> Json:
        return await self._backend.preview()

    async def spellings(self, request: web.Request) -> Json:
        body, model = await read_as(Page, request), await self._backend.values()
        clusters = clusters_of(model) if model else []
        chosen = [cluster for cluster in clusters if body.field in (None, cluster.field)]
        return {
            "fields": sorted({cluster.field for cluster in clusters}),
            "count": len(chosen),
            "limit": _CLUSTERS,
            "clusters": list(map(self._cluster, chosen[body.start : body.start + _CLUSTERS])),
        }

    def _cluster(self, cluster: SpellingCluster) -> Json:
        def standing(value: str) -> list[Json]:
            answer = self._backend.answers.get(digest(cluster.field, value))
            return [decision.to_json() for decision in answer.decisions] if answer else []

        variants = [one._asdict() | {"decisions": standing(one.value)} for one in cluster.variants[:_VARIANTS]]
        more = max(0, len(cluster.variants) - _VARIANTS)
        return cluster._asdict() | {"variants": variants, "more": more, "decisions": standing(cluster.centre)}

    async def audit(self, request: web.Request) -> Json:
        """The next question, and the estimate so far. The page keeps the answers, and they bind nothing."""
        body = await read_as(AuditAnswers, request)
        if self._audits is None or body.anew:
            drawn = (await self._backend.query("audit", {}))["audits"]
            self._audits = [(Audit.loads(one["design"]), one["questions"]) for one in drawn]
        each = math.ceil(QUESTIONS / max(1, len(self._audits)))
        questions = {_name(one): one for _, own in self._audits for one in own[:each]}
        said = {name: body.answers[name] for name in questions if name in body.answers}
        answered = [
            (audit, np.array([said.get(_name(one), np.nan) for one in own], float)) for audit, own in self._audits
        ]
        unanswered = [name for name in questions if name not in said and name not in body.skipped]
        return {
            "questions": len(questions),
            "answered": len(said),
            "next": presenting.blind(questions[unanswered[0]]) | {"id": unanswered[0]} if unanswered else None,
            "ranges": {name: list(found) for name, found in estimate_together(answered).items()} if said else None,
            "unseen": UNSEEN,
        }


def _name(question: Json) -> str:
    """It changes with either record, so that an answer counts only for what was seen."""
    return digest(*(question[name] for name in ("record", "candidate", "record_fields", "candidate_fields")))
