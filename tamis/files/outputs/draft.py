"""New outputs, written out of sight and then put in place, all at once.

A folder's files cannot be renamed in one step, but a link can. So for a moment every output is a link by way of
`.tamis/current`, which leads first to the old outputs and then to the new. Whenever the process is killed, all the
names show one run. The next run makes plain files of any links that are left.
"""

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from tamis.files.outputs.manifest import MANIFEST, PRIVATE, VERSION, Manifest


class Draft:
    """New outputs, out of sight until `publish`."""

    def __init__(self, folder: Path, earlier: Sequence[str]) -> None:
        """`earlier` names the files of the last run."""
        self._folder = folder
        self._earlier = [name for name in earlier if Path(name).parent.as_posix() in (".", PRIVATE)]
        self._root, self._current = folder / PRIVATE / "draft", folder / PRIVATE / "current"
        self._new, self._old = self._root / "new", self._root / "old"
        self._names: list[str] = []

    def __enter__(self) -> Self:
        self._tidy()
        for side in (self._new, self._old):
            (side / PRIVATE).mkdir(parents=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._tidy()

    def file(self, name: str) -> Path:
        """Where to write the output of this name."""
        self._names.append(name)
        return self._new / name

    def written(self, name: str) -> Path:
        return self._new / name

    def seal(self, manifest: Manifest) -> None:
        """Finish everything that is slow or may fail, so that `publish` has only renaming left."""
        manifest = manifest.model_copy(update={"version": VERSION, "files": list(self._names)})
        text = manifest.model_dump_json(indent=2, exclude_unset=True, exclude={"config": {"kafka"}})
        self.file(MANIFEST).write_text(text, "utf-8")
        for name in self._names:
            with (self._new / name).open("r+b") as stream:
                os.fsync(stream.fileno())

    def publish(self, spare: Sequence[Path]) -> None:
        """Put the new outputs in place, and remove those of the last run that are left, except `spare`."""
        stale = [name for name in self._earlier if name not in self._names and not among(self._folder / name, spare)]
        names = [*stale, *self._names]
        try:
            for name in names:
                with suppress(FileNotFoundError):
                    os.link(self._folder / name, self._old / name)
            self._link(self._current, self._old)
        except OSError:  # This file system has no links. Old and new must still never stand together.
            for name in names[:-1]:
                (self._folder / name).unlink(missing_ok=True)
            for name in self._names:
                (self._new / name).replace(self._folder / name)
            return
        for name in names:
            self._link(self._folder / name, self._current / name)
        self._link(self._current, self._new)

    def _link(self, path: Path, target: Path) -> None:
        link = self._root / "link"
        link.symlink_to(os.path.relpath(target, path.parent), target_is_directory=path == self._current)
        link.replace(path)

    def _tidy(self) -> None:
        """Put each file in the place of the link that leads to it."""
        for link in [*self._folder.iterdir(), *self._root.parent.iterdir()] if self._current.is_symlink() else ():
            target = self._current / link.relative_to(self._folder)
            if link.is_symlink() and link.readlink() == Path(os.path.relpath(target, link.parent)):
                if target.exists():
                    target.replace(link)
                else:
                    link.unlink()
        self._current.unlink(missing_ok=True)
        shutil.rmtree(self._root, ignore_errors=True)


def among(path: Path, others: Iterable[Path]) -> bool:
    """Whether a path leads to the same file as one of the others, however they are spelled or linked."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)
