"""The limits on a record that arrives as JSON."""

from tamis import nested
from tamis.errors import TamisError
from tamis.nested import Json
from tamis.store.documents import is_plain
from tamis.wire import MAX_RECORD

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD // 1024} KiB"


def admit(record: Json) -> tuple[str, dict[str, str]]:
    """A record's compact JSON and its fields, provided that it is within the limits."""
    fields = record if is_plain(record) and len(record) <= nested.MAX_FIELDS else nested.flatten(record)
    try:
        document = nested.dumps(record)
    except TypeError:
        raise TamisError("the record holds a value that JSON cannot express") from None
    if len(document) > MAX_RECORD or (fields is not record and sum(map(len, fields)) > MAX_RECORD):
        raise TamisError(TOO_LARGE)
    return document.decode(), fields
