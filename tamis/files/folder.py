"""An output folder: replaced whole or not at all, and able to say how it was made.

Beside the outputs it holds people's decisions, and in `.tamis/` a manifest and a copy of the input, from which
the run can be worked out again.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import orjson
from pydantic import BaseModel, Field, ValidationError

from tamis.config import Config
from tamis.errors import TamisError
from tamis.files.state import JournalFile
from tamis.formats import Format, InputSettings
from tamis.stages.protocol import Json

PRIVATE = ".tamis"
MANIFEST = f"{PRIVATE}/run.json"
_VERSION = 1


class KeptInput(BaseModel, defer_build=True):
    name: str
    source: str
    digest: str
    settings: InputSettings


class Manifest(BaseModel, defer_build=True):
    version: int = _VERSION
    config: Config
    inputs: list[KeptInput] | None
    """None where nothing could be reviewed, so that no copy was kept."""
    state: Path | None
    format: Format | None
    log: str = Field(pattern=r"^decisions-[0-9a-f]+\.jsonl$")
    applied: int
    """How many of the recorded decisions the outputs follow."""
    files: list[str] = []
    """What the run wrote, so that the next one can remove what it does not replace."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def exists(self) -> bool:
        """Whether a run has written here."""
        return (self.path / MANIFEST).exists()

    def manifest(self) -> Manifest:
        if not self.exists:
            raise TamisError(f"{self.path} holds no run. Expected a folder that `tamis clean -o` wrote.")
        try:
            document = orjson.loads((self.path / MANIFEST).read_bytes())
            if document["version"] > _VERSION:
                raise TamisError(f"{self.path} was written by a newer Tamis. Upgrade Tamis, or use another folder.")
            return Manifest.model_validate(document)
        except (orjson.JSONDecodeError, ValidationError, KeyError, TypeError):
            raise TamisError(f"{self.path / MANIFEST} is damaged. Delete it and run `tamis clean` again.") from None

    def log(self) -> Path:
        """Where the decisions on the last run's input are kept."""
        return self.path / self.manifest().log

    def decisions(self, log: Path | None = None) -> list[Json]:
        """Every decision recorded, oldest first."""
        log = log or self.log()
        lines = log.read_bytes().splitlines(keepends=True) if log.exists() else []
        decisions = []
        for number, line in enumerate(lines, 1):
            try:
                decisions += [orjson.loads(line)] if line.strip() else []
            except orjson.JSONDecodeError:
                if line.endswith(b"\n"):  # Otherwise its writer was killed, and never confirmed it.
                    raise TamisError(f"{log}, line {number}: not valid JSON. Mend or delete that line.") from None
        return decisions

    def record(self, decisions: Iterable[Json], log: Path | None = None) -> None:
        """Add decisions. They are on disk when this returns."""
        if not (lines := b"".join(orjson.dumps(decision) + b"\n" for decision in decisions)):
            return
        with (log or self.log()).open("a+b") as stream:
            stream.seek(0)
            if last := stream.read().rpartition(b"\n")[2]:
                try:
                    orjson.loads(last)
                    lines = b"\n" + lines
                except orjson.JSONDecodeError:
                    stream.truncate(stream.tell() - len(last))
            stream.write(lines)
            stream.flush()
            os.fsync(stream.fileno())

    @contextmanager
    def drafting(self) -> Iterator["Draft"]:
        """Hold the folder against other runs while new outputs are written beside the old."""
        if self.path.exists() and not self.path.is_dir():
            raise TamisError(f"{self.path} is a file. Expected -o to name a folder, new or existing.")
        is_new = not self.path.exists()
        lock = JournalFile(self.path / PRIVATE / "lock", holds=self.path)
        try:
            with lock, Draft(self) as draft:
                yield draft
        finally:
            if not self.exists:  # A first run that fails leaves nothing behind.
                shutil.rmtree(self.path / PRIVATE, ignore_errors=True)
                if is_new and not any(self.path.iterdir()):
                    self.path.rmdir()


class Draft:
    """New outputs, out of sight until `publish`."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder.path
        self._earlier = folder.manifest().files if folder.exists else []
        self._root = folder.path / PRIVATE / "draft"
        self._names: list[str] = []

    def __enter__(self) -> Self:
        shutil.rmtree(self._root, ignore_errors=True)
        (self._root / PRIVATE).mkdir(parents=True)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._root, ignore_errors=True)

    def file(self, name: str) -> Path:
        """Where to write the output of this name."""
        self._names.append(name)
        return self._root / name

    def seal(self, manifest: Manifest) -> None:
        """Finish everything that is slow or may fail, so that `publish` has only renaming left."""
        manifest = manifest.model_copy(update={"version": _VERSION, "files": list(self._names)})
        text = manifest.model_dump_json(indent=2, exclude_unset=True, exclude={"config": {"kafka"}})
        self.file(MANIFEST).write_text(text, "utf-8")
        for number, name in enumerate(self._names):
            with (self._root / name).open("r+b") as stream:
                os.fsync(stream.fileno())
            with suppress(OSError):  # A second name puts off freeing the old file, which is slow if it is large.
                os.link(self._folder / name, self._root / f"old-{number}")

    def publish(self, spare: Sequence[Path]) -> None:
        """Put the new outputs in place, and remove those of the last run that are left, except `spare`."""
        for name in self._names:
            (self._root / name).replace(self._folder / name)
        for name in set(self._earlier) - set(self._names):
            path = self._folder / name
            if path.resolve().parent in (self._folder.resolve(), self._root.parent.resolve()) and not among(
                path, spare
            ):
                path.unlink(missing_ok=True)


def among(path: Path, others: Iterable[Path]) -> bool:
    """Whether a path leads to the same file as one of the others, however they are spelled or linked."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)
