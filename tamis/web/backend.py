"""What the application needs of whatever holds the records."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from tamis.errors import TamisError
from tamis.nested import Json
from tamis.records.decisions import Decision


class UnavailableError(TamisError):
    """The records cannot be reached just now. Asking again later may work."""


class Backend(Protocol):
    """A file run or a pipeline. Any method may raise `UnavailableError`."""

    @property
    def name(self) -> str:
        """The output folder or the pipeline, for the page's heading."""

    @property
    def priorities(self) -> Mapping[str, float]:
        """Every open review's id, with how much its answer would teach."""

    @property
    def unapplied(self) -> int | None:
        """How many decisions wait for `apply`, or None where they take effect by themselves."""

    async def review(self, review_id: str) -> Json | None:
        """The question as the review topic holds it, or None once it is settled."""

    async def decide(self, decisions: Sequence[Decision]) -> None:
        """Keep all of these decisions or none. On return they survive a restart."""

    async def apply(self) -> None:
        """Bring the outputs up to date with the decisions."""

    async def query(self, name: str, arguments: Json) -> Json:
        """Answer as `tamis.stages.query` does, for all the records there are."""
