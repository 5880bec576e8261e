"""The ledger's views in the form that the page draws: flat text, with differences marked.

Records are flattened here, because a browser would round a long number while reading it.
"""

from tamis.ledger import NotFoundError
from tamis.nested import Json, flatten
from tamis.web.backend import Backend, UnavailableError
from tamis.web.marks import marked

OTHERS_SHOWN = 3
"""Members shown under each record of a question. The entity's own page has the rest."""


async def question(review: Json, backend: Backend) -> Json:
    """An open review, with what a person needs beside it."""
    if review["kind"] == "value":
        candidates = [
            {**candidate, "marks": marked(review["value"], candidate["value"])[1]} for candidate in review["candidates"]
        ]
        return {**review, "candidates": candidates}
    return {
        **{name: review[name] for name in ("id", "kind", "score", "why", "evidence")},
        "abridged": review.get("abridged", False),
        "record": await _side(review["record"], backend),
        "candidate": await _side(review["candidate"], backend),
        "marks": _marks(review),
        "metres": review.get("metres", {}),
        "runners_up": [await _runner_up(one, backend) for one in review.get("runners_up", ())],
        "looks_up": "runners_up" in review,
    }


def blind(pair: Json) -> Json:
    """Two records, and nothing of what Tamis makes of them."""
    return {"record": {"key": pair["record"]}, "candidate": {"key": pair["candidate"]}, "marks": _marks(pair)}


def entity(view: Json) -> Json:
    """An entity, with its members where the view holds them."""
    return {**flat(view), "records": [flat(record) for record in view.get("records", ())]}


def flat(view: Json) -> Json:
    return {**view, "fields": flatten(view["fields"])}


def _marks(review: Json) -> list[Json]:
    """A row for each field that says something. The keys head the columns, so a field that repeats them does not."""
    record, candidate, rows = review["record_fields"], review["candidate_fields"], []
    fuller = max(record, candidate, key=len)  # Its order of fields is nearest to the input's.
    for field in fuller | record | candidate:
        left, right = record.get(field) or "", candidate.get(field) or ""
        if (left or right) and (left, right) != (review["record"], review["candidate"]):
            left_marks, right_marks = marked(left, right)
            rows.append({"field": field, "record": left_marks, "candidate": right_marks})
    return rows


async def _runner_up(listed: Json, backend: Backend) -> Json:
    try:
        return listed | {"fields": flatten((await backend.query("record", {"key": listed["match"]}))["fields"])}
    except (NotFoundError, UnavailableError):
        return listed | {"fields": {}}


async def _side(key: str, backend: Backend) -> Json:
    """A record's key, with the rest of its entity."""
    try:
        record = await backend.query("record", {"key": key})
        whole = await backend.query("entity", {"id": record["entity"]})
    except (NotFoundError, UnavailableError):  # Reviewing goes on while a shard restarts.
        return {"key": key, "entity": None, "member_count": None, "members": []}
    others = [member for member in whole["records"] if member["key"] != key]
    members = [flatten(member["fields"]) for member in others[:OTHERS_SHOWN]]
    return {"key": key, "entity": whole["id"], "member_count": whole["member_count"], "members": members}
