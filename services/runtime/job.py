"""What a service asks the runtime to run."""

from collections.abc import Callable
from dataclasses import dataclass

from tamis.stages.protocol import Stage, Topic


@dataclass(frozen=True)
class Job:
    """One stage for each partition of some topics, shared out by a consumer group."""

    name: str
    reads: Topic
    stage: Callable[[int], Stage]
    """Makes an empty stage for a partition."""
    stateful: bool = False
    movable: bool = False
    """`stage` pickles, and nothing else asks the stages anything, so they can run in another process."""
    follows_models: bool = False
    """The stage also gets the models topic, from its start and outside the stage's position."""
    batch_bytes: int = 1 << 20
    """Input per step. More is cheaper per record, and keeps queries waiting longer."""
