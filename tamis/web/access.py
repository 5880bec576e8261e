"""Who may ask. On loopback: anyone on this machine, but no other site's page. Elsewhere: whoever has the token."""

import hmac
import ipaddress
import os
import re

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from tamis.errors import TamisError

TOKEN_VARIABLE = "TAMIS_REVIEW_TOKEN"
TOKEN_FORM = re.compile(r"[!-~]{16,}")
"""Too long to guess, and fit for a header."""

PROBES = frozenset({"/metrics", "/livez", "/readyz"})
"""These hold no record, and whatever scrapes them has no token."""

PROTECTIVE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def configured_token() -> str | None:
    """The token comes from the environment alone: a flag would show it in the list of processes."""
    return os.environ.get(TOKEN_VARIABLE) or None


def is_loopback(host: str) -> bool:
    """
    >>> [is_loopback(host) for host in ("localhost", "127.0.0.2", "::1", "0.0.0.0", "localhost.example")]
    [True, True, True, False, False]
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guard(host: str, token: str | None) -> Middleware:
    """The access rules for a server that will listen on `host`."""
    if token is None and not is_loopback(host):
        raise TamisError(
            f"Listening on {host} would show records to other machines, so it needs a token. "
            f"Set {TOKEN_VARIABLE} to a secret of 16 characters or more, or listen on 127.0.0.1."
        )
    if token is not None and not TOKEN_FORM.fullmatch(token):
        raise TamisError(f"{TOKEN_VARIABLE} must be 16 or more ASCII characters with no spaces. Set a longer one.")

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        refusal = None
        if request.path not in PROBES:
            refusal = _refuse_other_sites(request) if token is None else _refuse_strangers(request, token)
        response = await handler(request) if refusal is None else refusal
        response.headers.update(PROTECTIVE_HEADERS)
        return response

    return middleware


def _refuse_other_sites(request: web.Request) -> web.Response | None:
    """Host gives away a site that points its own name at this machine; Origin, one that calls across."""
    authority = request.headers.get("Host", "")
    if not is_loopback(re.sub(r":\d+$", "", authority).strip("[]")):
        return _refusal(403, f"Ask for this server as localhost or 127.0.0.1. Other names need {TOKEN_VARIABLE}.")
    foreign_origin = request.headers.get("Origin") not in (None, f"http://{authority}")
    foreign_site = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if foreign_origin or (foreign_site and not _is_page(request)):
        return _refusal(403, "Other sites' pages may not call this server. Call it from your own server instead.")
    return None


def _refuse_strangers(request: web.Request, token: str) -> web.Response | None:
    """A browser never adds a bearer token by itself, so no other site can borrow a reviewer's."""
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if _is_page(request) or (scheme.lower() == "bearer" and given.isascii() and hmac.compare_digest(given, token)):
        return None
    response = _refusal(401, "Send this server's token in the header 'Authorization: Bearer TOKEN'.")
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _is_page(request: web.Request) -> bool:
    """The page's own files hold no record, and are needed to ask for the token."""
    return request.method in ("GET", "HEAD") and (request.path == "/" or request.path.startswith("/static/"))


def _refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
