"""New outputs, written out of sight and then put in place."""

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
        self._earlier = earlier
        self._root = folder / PRIVATE / "draft"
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
        manifest = manifest.model_copy(update={"version": VERSION, "files": list(self._names)})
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
