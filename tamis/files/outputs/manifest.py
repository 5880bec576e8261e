"""What an output folder says about the run that wrote it, from which that run can be worked out again."""

from pathlib import Path

from pydantic import BaseModel, Field

from tamis.config import Config
from tamis.formats import Format, InputSettings

PRIVATE = ".tamis"
MANIFEST = f"{PRIVATE}/run.json"
VERSION = 2
"""Version 1 numbered the entities of a run without a state from 0 up, and not by row."""


class KeptInput(BaseModel, defer_build=True):
    name: str
    source: str
    digest: str
    settings: InputSettings


class Manifest(BaseModel, defer_build=True):
    version: int = VERSION
    config: Config
    inputs: list[KeptInput] | None
    """None where nothing could be reviewed, so that no copy was kept."""
    state: Path | None
    format: Format | None
    log: str = Field(pattern=r"^decisions-[0-9a-f]+\.jsonl$")
    applied: int
    """How many of the recorded decisions the outputs follow."""
    changes_only: bool = False
    spellings: str | None = None
    """A digest of spellings.csv as it was written, which tells whether someone has edited it."""
    commit: str | None = None
    """The tag of this run's snapshot, if it is large enough to have one."""
    files: list[str] = []
    """What the run wrote, so that the next one can remove what it does not replace."""
