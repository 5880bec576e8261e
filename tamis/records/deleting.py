"""The field that says that a record is deleted."""

from tamis.errors import TamisError
from tamis.text.truth import truth


def is_deleted(flag: str | None, field: str | None) -> bool:
    """A value that is neither true nor false is refused: to guess would lose a record, or keep one that must go."""
    if (meaning := truth(flag)) is None:
        raise TamisError(f'expected "{field}" to be true or false, yes or no, 1 or 0, or blank')
    return meaning
