"""JSON in and JSON out, with a clear refusal for whatever cannot be read."""

from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, StringConstraints, ValidationError

from tamis import nested
from tamis.errors import TamisError
from tamis.ledger import NotFoundError
from tamis.nested import Json
from tamis.web.backend import UnavailableError, UnconfirmedError

MAX_BODY_BYTES = 512 * 1024
"""As large as a record on the stream may be."""

ShortText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Body = TypeVar("Body", bound=BaseModel)


class TooLargeError(TamisError):
    """The body is past `MAX_BODY_BYTES`."""


STATUS_OF = {NotFoundError: 404, TooLargeError: 413, UnavailableError: 503, TamisError: 400}


def answering(route: Callable[[web.Request], Awaitable[Json]]) -> Handler:
    """A handler that sends what the route returns, or the error that it raises."""

    async def handler(request: web.Request) -> web.Response:
        try:
            status, answer = 200, await route(request)
        except TamisError as error:
            status = next(status for kind, status in STATUS_OF.items() if isinstance(error, kind))
            answer = {"error": str(error)} | ({"unconfirmed": True} if isinstance(error, UnconfirmedError) else {})
        return web.Response(body=nested.dumps(answer), status=status, content_type="application/json")

    return handler


async def read_object(request: web.Request) -> Json:
    """The body, with its numbers as they were written."""
    try:
        raw = await request.clone(client_max_size=MAX_BODY_BYTES).read()
    except web.HTTPRequestEntityTooLarge:
        raise TooLargeError(f"The body is larger than the limit of {MAX_BODY_BYTES:,} bytes.") from None
    except (web.RequestPayloadError, ConnectionError):
        raise TamisError("The body is cut short, or does not follow its Content-Encoding.") from None
    try:
        return nested.loads(raw)
    except TamisError as error:
        raise TamisError(f"The body cannot be read: {error}.") from None


async def read_as(model: type[Body], request: web.Request) -> Body:
    try:
        return model.model_validate(await read_object(request))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        raise TamisError(f"The body does not fit /openapi.json. {'; '.join(faults)}.") from None
