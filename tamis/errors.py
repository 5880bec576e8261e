"""The one error that users are meant to see."""


class TamisError(Exception):
    """Unusable input, settings or state. The message says where, what was expected and how to mend it."""
