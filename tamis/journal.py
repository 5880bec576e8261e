"""What every journal shares: its entries, large objects in parts, and the check that a configuration fits it."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from tamis.errors import TamisError
from tamis.nested import Json
from tamis.wire import FORMAT, assembled, check_format, pieces

Entry = tuple[str, bytes | None]


class Parted:
    """One large object, kept under numbered journal keys."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._count = 0

    def entries(self, whole: Json) -> Iterator[Entry]:
        cut = [orjson.dumps(piece) for piece in pieces(whole)]
        for number in range(max(len(cut), self._count)):
            yield f"{self.prefix}{number}", cut[number] if number < len(cut) else None
        self._count = len(cut)

    def restore(self, journal: Mapping[str, bytes]) -> Json | None:
        self._count = sum(key.startswith(self.prefix) for key in journal)
        cut = (orjson.loads(journal[f"{self.prefix}{number}"]) for number in range(self._count))
        return assembled(cut) if self._count else None


def check_fit(stored: Json, settings: Json, newest: int = FORMAT) -> None:
    """Refuse state that was built under other values of the settings that it depends on."""
    check_format(stored.get("format"), "The stored state", newest)
    unfit = [
        f"{name} was {_spelled(stored['settings'].get(name))} and is now {_spelled(value)}"
        for name, value in settings.items()
        if stored["settings"].get(name) != value
    ]
    if unfit:
        raise TamisError(
            f"The configuration does not fit the stored state: {'; '.join(unfit)}. Go back to the earlier "
            "settings, or start afresh: with a new --state folder for files, or `tamis reset` for a stream."
        )


def _spelled(value: Any) -> str:
    return "not set" if value is None else orjson.dumps(value).decode()
