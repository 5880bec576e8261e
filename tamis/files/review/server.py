"""Serving the review page for an output folder."""

import logging
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from tamis.files.review.backend import FolderBackend
from tamis.web.access import configured_token, guard
from tamis.web.app import add_routes
from tamis.web.listening import listen, url_of


def serve(folder: Path, host: str, port: int) -> None:
    """Serve the page until interrupted. Port 0 takes a free one."""
    app = web.Application(middlewares=[guard(host, configured_token())])
    with listen(host, port) as listener:
        print(f"Opening {folder}.", flush=True)
        backend = FolderBackend(folder)
        add_routes(app, backend)
        ready = f"Review at {url_of(host, listener)} (Ctrl+C stops; every decision is kept)."
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        web.run_app(app, sock=listener, access_log=None, print=lambda _: print(ready, flush=True))
    if backend.unapplied:
        print(
            f"The outputs do not follow the latest decisions yet. Press Apply next time, or clean into {folder} again."
        )


def _is_our_fault(entry: logging.LogRecord) -> bool:
    """A malformed request has had its 400. Its traceback would only alarm, and would quote the request."""
    return not (entry.exc_info and isinstance(entry.exc_info[1], HttpProcessingError | web.RequestPayloadError))
