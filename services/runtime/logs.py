"""Logging that can locate a record and never prints one."""

import logging
import traceback
from typing import Any

_LIBRARIES = ("aiokafka", "kafka", "faust", "mode", "asyncio", f"{__package__}.host")
"""They log each retry of what the runtime reports once, and some of them log messages whole."""


class _Formatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:  # noqa: N802
        """The frames and the type. An exception's own text may quote a record."""
        kind, _, frames = ei
        return "".join([*traceback.format_tb(frames), getattr(kind, "__name__", "")])


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    for name in _LIBRARIES:
        logging.getLogger(name).setLevel(logging.CRITICAL)
