"""Delete records from a state folder."""

from collections.abc import Sequence
from pathlib import Path

from tamis.files.inputs.intake import Intake
from tamis.files.inquiry import required, rows_of
from tamis.files.passes.turnover import Turnover
from tamis.files.run import stored_config
from tamis.files.session import Progress, Session, opened, silently


def forget(keys: Sequence[str], folder: Path, progress: Progress = silently) -> int:
    """All or, if a key is not stored, none. What they held together is resolved again. Returns how many they were."""
    config = stored_config(folder)
    with opened(folder) as state:
        session = Session(config, state, progress)
        ledger, past = required(session.ledger), session.past
        rows_of(ledger, keys)
        turnover = Turnover(session, ledger)
        turnover.delete(keys)
        turnover.conclude(())
        session.save(Intake({}, config, past.named, past.columns), past.format)
    return len(set(keys))
