"""A local copy of a changelog partition. It only saves time: whatever is wrong with it, it is thrown away.

SQLite notices little damage, so each entry carries a checksum, and the sum of them all tells if one is missing.
"""

import logging
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from tamis.errors import TamisError
from tamis.files.state import DamagedStateError, JournalFile

from ..pipeline import TopicFacts

log = logging.getLogger(__name__)

_FORMAT = 1
_CHECKSUM_BYTES = 4


class SnapshotDiscardedError(Exception):
    """The snapshot proved damaged part of the way through a restore, which must begin again."""


class Mark(NamedTuple):
    """How far a snapshot goes."""

    changelog_offset: int
    input_offset: int | None


class Snapshot:
    """With no path, or after a fault, it holds nothing and saves nothing."""

    def __init__(self, path: Path | None, changelog: TopicFacts) -> None:
        self._path = path
        self._changelog = changelog
        self._file: JournalFile | None = None
        self._sum = 0

    def open(self, end: int) -> Mark | None:
        """The snapshot's mark, if it is a true copy of part of a changelog that ends at `end`."""
        if self._path is None:
            return None
        try:
            with suppress(DamagedStateError):
                self._file = JournalFile(self._path)
                if mark := self._mark(self._file, end):
                    return mark
            self._discard()
            self._path.touch(mode=0o600)
            self._file = JournalFile(self._path)
        except (TamisError, OSError) as error:
            log.warning("Going on without a snapshot. %s", error)
            self.close()
        return None

    def entries(self) -> Iterator[tuple[str, bytes]]:
        if self._file is None:
            return
        found = 0
        try:
            for key, sealed in self._file.entries():
                yield key, _unsealed(key, sealed)
                found += _seal_of(sealed)
            if found != self._sum:
                raise DamagedStateError("Entries are missing.")
        except TamisError as error:
            self._discard()
            raise SnapshotDiscardedError(f"{self._path} was damaged") from error

    def save(self, journal: Mapping[str, bytes | None], mark: Mark) -> None:
        """Add changes that Kafka has committed."""
        if self._file is None:
            return
        sealed = {key: None if value is None else _sealed(key, value) for key, value in journal.items()}
        try:
            self._sum += sum(_seal_of(entry) - _seal_of(self._file.get(key)) for key, entry in sealed.items())
            tag = orjson.dumps([_FORMAT, self._changelog.id, time.time(), self._sum, *mark])
            self._file.apply(sealed, {"mark": _sealed("mark", tag).hex()})
        except TamisError as error:
            log.warning("Going on without a snapshot. %s", error)
            self._discard()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None

    def _mark(self, file: JournalFile, end: int) -> Mark | None:
        try:
            sealed = bytes.fromhex(file.tags["mark"])
        except (KeyError, ValueError, TypeError):
            return None
        version, *rest = orjson.loads(_unsealed("mark", sealed))
        if version != _FORMAT:
            return None
        topic_id, saved_at, self._sum, changelog_offset, input_offset = rest
        fresh = time.time() - saved_at < shelf_life(self._changelog)
        if topic_id == self._changelog.id and fresh and changelog_offset <= end:
            return Mark(changelog_offset, input_offset)
        return None

    def _discard(self) -> None:
        self.close()
        self._sum = 0
        if self._path is not None:
            _remove(self._path)


def shelf_life(changelog: TopicFacts) -> float:
    """Seconds for which a snapshot is good. Later, the tombstones that it lacks may have been compacted away."""
    return int(changelog.settings["delete.retention.ms"]) / 1000 / 2


def snapshot_path(folder: Path, changelog: str, partition: int) -> Path:
    return folder / f"{changelog}-{partition}.sqlite"


def remove_if_stale(path: Path, changelog: TopicFacts) -> None:
    """The snapshot of a partition that moved away would otherwise keep deleted records for ever."""
    with suppress(OSError):
        if time.time() - path.stat().st_mtime > shelf_life(changelog):
            _remove(path)


def _remove(path: Path) -> None:
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def _sealed(key: str, value: bytes) -> bytes:
    return _checksum(key, value) + value


def _unsealed(key: object, sealed: object) -> bytes:
    if isinstance(key, str) and isinstance(sealed, bytes):
        value = sealed[_CHECKSUM_BYTES:]
        if sealed.startswith(_checksum(key, value)):
            return value
    raise DamagedStateError("An entry fails its checksum.")


def _seal_of(sealed: object) -> int:
    return int.from_bytes(sealed[:_CHECKSUM_BYTES]) if isinstance(sealed, bytes) else 0


def _checksum(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)
