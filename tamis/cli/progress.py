"""Say what long work is doing, on standard error. Short work says nothing."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

_PATIENCE_SECONDS = 2.0
_REDRAW_SECONDS = 0.2
_FIRST_RUN = "First run: compiling Tamis for this machine, which takes about a minute. Later runs start at once."


class _Line(event.Listener):
    """On a terminal one line is redrawn. In a log a line is added now and then."""

    def __init__(self) -> None:
        self.text = ""
        self.finished = threading.Event()
        self._terminal = sys.stderr.isatty()
        self._shown = ""
        self._compiling = False

    def on_start(self, _: object) -> None:
        """Numba has begun to compile a kernel that it did not find on disk."""
        if not self._compiling:
            self._compiling = True
            self._write(f"{_FIRST_RUN}\n")

    def on_end(self, _: object) -> None:
        """The note is given once, so there is nothing to add."""

    def follow(self) -> None:
        wait = _PATIENCE_SECONDS
        while not self.finished.wait(wait):
            if self.text != self._shown:
                self._shown = self.text
                self._write(self._shown if self._terminal else f"{self._shown}\n")
            wait = _REDRAW_SECONDS if self._terminal else _PATIENCE_SECONDS
        self._write("")

    def _write(self, text: str) -> None:
        print("\r\x1b[K" + text if self._terminal else text, end="", file=sys.stderr, flush=True)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that takes a few words on what is being done now."""
    line = _Line()
    follower = threading.Thread(target=line.follow, daemon=True)
    follower.start()
    try:
        with event.install_listener("numba:compile", line):
            yield lambda text: setattr(line, "text", text)
    finally:
        line.finished.set()
        follower.join()
