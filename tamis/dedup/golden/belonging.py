"""The fields that belong together, and so must come from one member: a name's parts, an address, coordinates.

>>> belonging(("first_name", "last_name", "street", "zip", "email_address", "ship_city", "ship_zip"), ())
[('first_name', 'last_name'), ('street', 'zip'), ('ship_city', 'ship_zip')]
"""

from collections import defaultdict
from functools import lru_cache

from tamis.dedup.fields.schema import Field
from tamis.text.headers import hints, stem

_WHOLES = {
    "person": {"given", "middle", "family"},
    "address": {"house", "street", "address", "city", "postcode"},
    "place": {"latitude", "longitude"},
}
_OF_SOMETHING_ELSE = {"email", "phone", "birth", "incidental"}
_NUMBERING = {"line", "code", "name"}


@lru_cache(16)
def belonging(columns: tuple[str, ...], fields: tuple[Field, ...]) -> list[tuple[str, ...]]:
    """By the fields that dedup found to be made of several columns, and by the headers."""
    by_header = defaultdict(set)
    for column in columns:
        for whole, parts in _WHOLES.items():
            if parts & hints(column) and not _OF_SOMETHING_ELSE & hints(column):
                by_header[whole, stem(column) - _NUMBERING].add(column)
    groups: list[set[str]] = []
    for found in (*by_header.values(), *({*one.columns} for one in fields if one.kind in (*_WHOLES, "date"))):
        overlapping = [group for group in groups if group & found]
        groups = [*(group for group in groups if not group & found), found.union(*overlapping)]
    ordered = [tuple(column for column in columns if column in group) for group in groups]
    return [group for group in ordered if len(group) > 1]
