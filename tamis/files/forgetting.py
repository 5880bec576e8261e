"""Delete records from a state folder."""

from collections.abc import Sequence
from pathlib import Path

from tamis.files.inputs.intake import Intake
from tamis.files.inquiry import required, rows_of
from tamis.files.passes.stored import Turnover, reconsider
from tamis.files.run import stored_config
from tamis.files.session import Progress, Session, opened, silently


def forget(keys: Sequence[str], folder: Path, progress: Progress = silently) -> int:
    """All or, if a key is not stored, none. What they held together is resolved again. Returns how many they were."""
    config, turnover = stored_config(folder), Turnover()
    with opened(folder) as state:
        session = Session(config, state, progress)
        ledger, past = required(session.ledger), session.past
        rows_of(ledger, keys)
        turnover.apply(ledger, None, keys)
        reconsider(session, ledger, (), turnover)
        session.save(Intake({}, config, past.named, past.columns), past.format)
    return len(set(keys))
