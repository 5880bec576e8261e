"""Keep a stage going through a bug of Tamis's own.

A step that raises leaves the stage's state unusable, so whoever runs the stage restores it and brings the same input
again. The guard outlives that, and does something else each time:

1. The step is tried again as it was.
2. The input is given one item at a time, with no upkeep. An item that then fails is at fault.
3. That item goes to the dead letters. If none fails, the upkeep was at fault, and rests for a while.
"""

from collections.abc import Sequence

from tamis.errors import TamisError
from tamis.stages.packs import as_published, one_by_one
from tamis.stages.protocol import Effects, Received, Stage, Topic, UnreadableError

_FIRST_REST, _LONGEST_REST = 600.0, 6 * 3600.0
"""Seconds. Each try may cost a restore, so the rests double."""
_NOT_BUGS = (TamisError, OSError, MemoryError)


class Guard:
    def __init__(self) -> None:
        self._failures = 0
        self._suspect_until = self._reached = -1
        """The last offset of the input that was in hand at a failure, and of that which has been handled since."""
        self._at_fault: dict[tuple[int, int], str] = {}
        """By offset and place in the message, the name of the error."""
        self._rest = self._resting_until = 0.0

    @property
    def is_upkeep_failing(self) -> bool:
        return self._rest > 0

    def step(self, stage: Stage, messages: Sequence[Received], now: float) -> Effects:
        offsets = [message.offset for message in messages if message.topic is not Topic.MODELS]
        try:
            if self._failures >= 2:
                effects = self._one_at_a_time(stage, messages, now)
            else:
                effects = stage.step(messages, now, upkeep=now >= self._resting_until)
        except _NOT_BUGS:
            raise
        except Exception:
            self._failures += 1
            self._suspect_until, self._reached = max([self._suspect_until, *offsets]), -1
            raise
        self._reached = max([self._reached, *offsets])
        if self._failures and not effects.hold and self._reached >= self._suspect_until:
            self._conclude(effects, now)
        elif not (self._failures or effects.busy) and now >= self._resting_until + _FIRST_REST:
            self._rest = 0.0
        return effects

    def _one_at_a_time(self, stage: Stage, messages: Sequence[Received], now: float) -> Effects:
        effects = stage.step([message for message in messages if message.topic is Topic.MODELS], now, upkeep=False)
        for message in (message for message in messages if message.topic is not Topic.MODELS):
            for place, item in enumerate(one_by_one(message)):
                if error := self._at_fault.get((message.offset, place)):
                    cause = f"Tamis failed on this message with {error}, which is a bug; its log has the traceback"
                    effects.dead.append((as_published(item), UnreadableError(cause)))
                    continue
                try:
                    effects.then(stage.step([item], now, upkeep=False))
                except Exception as failure:
                    if not isinstance(failure, _NOT_BUGS):
                        self._at_fault[message.offset, place] = type(failure).__name__
                    raise
        return effects

    def _conclude(self, effects: Effects, now: float) -> None:
        if self._failures >= 2 and not self._at_fault:
            self._rest = min(2 * self._rest or _FIRST_REST, _LONGEST_REST)
            self._resting_until = now + self._rest
            effects.warnings.append(
                f"A step kept failing, and no one message is at fault. Rescans rest for {self._rest / 60:.0f} "
                "minutes, and records are answered by the last good model."
            )
        self._failures, self._suspect_until, self._at_fault = 0, -1, {}
