"""What every journal shares: its entries, large objects in parts, and the check that a configuration fits it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import orjson

from tamis.errors import TamisError
from tamis.nested import Json
from tamis.storage import Storage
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


def keep(storage: Storage, entries: Mapping[str, bytes]) -> None:
    """Put entries beside the arrays of a storage, so that a snapshot of it holds them too."""
    text = orjson.dumps({key: value.decode() for key, value in entries.items()})
    storage.array("entries", np.uint8).truncate(0)
    storage.array("entries", np.uint8).extend(np.frombuffer(text, np.uint8))


def kept(storage: Storage) -> dict[str, bytes]:
    text = storage.array("entries", np.uint8).values.tobytes()
    return {key: value.encode() for key, value in orjson.loads(text or b"{}").items()}


def standing(log: Iterable[Entry]) -> dict[str, bytes]:
    """The last value under each key."""
    return {key: value for key, value in dict(log).items() if value is not None}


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
