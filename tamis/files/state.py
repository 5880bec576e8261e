"""A journal's latest values in SQLite: the state of a file run, and a service's local snapshot."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from tamis.errors import TamisError

STATE_FILE = "state.sqlite"
"""The journal's name inside a state folder."""

_VERSION = 1
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS journal (key TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS tags (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    PRAGMA user_version = {_VERSION};
"""


class DamagedStateError(TamisError):
    """The file is not a journal, or no longer a whole one."""


class JournalFile:
    """Open for one holder at a time. The lock goes with the process, however that ends."""

    def __init__(self, path: Path, holds: Path | None = None) -> None:
        """`holds` is the folder that the lock stands for, if not the file's own."""
        self.path = path
        self._holds = holds or path.parent
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._database = sqlite3.connect(path, timeout=0, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def tags(self) -> dict[str, str]:
        """Facts about the journal as a whole, such as the offset that it has reached."""
        with self._explained():
            return dict(self._database.execute("SELECT name, value FROM tags"))

    def entries(self) -> Iterator[tuple[str, bytes]]:
        """The latest value of every key."""
        with self._explained():
            yield from self._database.execute("SELECT key, value FROM journal")

    def get(self, key: str) -> bytes | None:
        """The latest value of one key."""
        with self._explained():
            found = self._database.execute("SELECT value FROM journal WHERE key = ?", (key,)).fetchone()
        return None if found is None else bytes(found[0])

    def apply(self, journal: Mapping[str, bytes | None], tags: Mapping[str, str] | None = None) -> None:
        """Store changes and tags, all or none. None removes a key."""
        written = ((key, value) for key, value in journal.items() if value is not None)
        removed = ((key,) for key, value in journal.items() if value is None)
        with self._explained(), self._database:
            self._database.executemany("INSERT OR REPLACE INTO journal VALUES (?, ?)", written)
            self._database.executemany("DELETE FROM journal WHERE key = ?", removed)
            self._database.executemany("INSERT OR REPLACE INTO tags VALUES (?, ?)", (tags or {}).items())

    def _prepare(self) -> None:
        # Deleted records must leave the disk too: freed pages are zeroed and the rollback journal is emptied.
        self._database.executescript("""
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA secure_delete = ON;
            PRAGMA journal_mode = TRUNCATE;
            PRAGMA cache_size = -65536;
            BEGIN EXCLUSIVE;
            COMMIT;
        """)
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version > _VERSION:
            raise TamisError(f"{self.path} was written by a newer Tamis (format {version}). Upgrade Tamis to use it.")
        if version < _VERSION:
            self._database.executescript(_TABLES)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code == sqlite3.SQLITE_BUSY:
                raise TamisError(
                    f"{self._holds} is in use by another run. Wait for that to end, or use another folder."
                ) from error
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise DamagedStateError(
                    f"{self.path} is damaged ({error}). Restore it from a backup, or delete it to start afresh."
                ) from error
            raise TamisError(f"Cannot use {self.path}: {error}.") from error
