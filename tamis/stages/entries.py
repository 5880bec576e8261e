"""The journal's form of stored records and of large objects, and the check that a configuration fits a journal."""

from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any

import numpy as np
import orjson

from tamis.arrays import Ints
from tamis.errors import TamisError
from tamis.stages.corrections import framed
from tamis.stages.protocol import Json
from tamis.stages.records import Records, flat, key_of, tabulated
from tamis.stages.store import NO_ROW, STATE, Store
from tamis.stages.wire import MAX_MESSAGE, assembled, check_format, pieces

RECORD = "record/"
Entry = tuple[str, bytes | None]

# A record's entry is one line that lists these, and a second line with the record as it arrived.
_LABELS = ("id", "source", "partition", "origin")
_COLUMNS = (*STATE, *_LABELS, "changes")
_LINKS = ("match", "candidate")  # Rows in memory, keys in the journal.
_SLICE = 20_000  # Records turned into Python objects at a time.


def record_entries(store: Store, rows: Ints, keyed_by_source: bool) -> Iterator[Entry]:
    """`keyed_by_source` says that a source is a whole input, whose ids mean nothing in the other inputs."""
    for start in range(0, len(rows), _SLICE):
        some = rows[start : start + _SLICE]
        labels = store.labels.take(some).to_dict(as_series=False)
        columns: dict[str, list[Any]] = {name: store[name][some].tolist() for name in STATE}
        columns |= {name: labels.get(name, [None] * len(some)) for name in _LABELS}
        columns |= {name: _linked_keys(store, store[name][some]) for name in _LINKS}
        columns["changes"] = store.corrections.lists(some)
        if None in columns["origin"]:
            named = zip(columns["origin"], columns["id"], columns["source"], strict=True)
            columns["origin"] = [was or key_of(id, source if keyed_by_source else None) for was, id, source in named]
        heads = zip(*(columns[name] for name in _COLUMNS), strict=True)
        for key, head, document in zip(labels["key"], heads, store.documents(some), strict=True):
            body = b"\n" + document.encode()
            entry = orjson.dumps(head) + body
            # Changes are the one part with no limit of its own, and the models can give them again.
            yield RECORD + key, entry if len(entry) <= MAX_MESSAGE else orjson.dumps((*head[:-1], ())) + body


def _linked_keys(store: Store, links: Ints) -> list[str | None]:
    keys = iter(store.keys(links[links != NO_ROW]))
    return [None if link == NO_ROW else next(keys) for link in links.tolist()]


def load_records(store: Store, entries: list[bytes], names: list[str]) -> None:
    """Fill an empty store, oldest record first. The entries are used up, to give their memory back on the way."""
    entries.sort(key=lambda entry: int(entry[1 : entry.index(b",")]), reverse=True)
    links: dict[str, dict[int, str]] = {name: {} for name in _LINKS}
    while entries:
        lines = [entry.decode().partition("\n") for entry in reversed(entries[-_SLICE:])]
        del entries[-_SLICE:]
        heads, documents = orjson.loads(f"[{','.join(line[0] for line in lines)}]"), [line[2] for line in lines]
        columns = {name: list(map(itemgetter(place), heads)) for place, name in enumerate(_COLUMNS)}
        fields = tabulated(flat(documents), names, complete=True)
        records = Records.of(
            fields, columns["id"], columns["source"], columns["partition"], columns["origin"], documents
        )
        rows = store.append(records, np.full(len(heads), NO_ROW))
        store.corrections.replace(rows, framed(columns["changes"]))
        for name in STATE:
            if name in links:
                links[name] |= {row: key for row, key in enumerate(columns[name], int(rows[0])) if key is not None}
            else:
                store[name][rows] = columns[name]
    for name, keys in links.items():
        store[name][list(keys)] = store.find(keys.values())


def unpublished(entry: bytes) -> tuple[bytes, int]:
    """A record's entry as it would be had it never been published, and its entity."""
    line, _, document = entry.partition(b"\n")
    head = orjson.loads(line)
    head[_COLUMNS.index("revision")] = 0
    return orjson.dumps(head) + b"\n" + document, head[_COLUMNS.index("entity")]


class Parted:
    """One large object, kept under numbered journal keys."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._count = 0

    def entries(self, whole: Json) -> Iterator[Entry]:
        cut = [orjson.dumps(piece) for piece in pieces(whole)]
        for number in range(max(len(cut), self._count)):
            yield f"{self.prefix}{number}", cut[number] if number < len(cut) else None
        self._count = len(cut)

    def restore(self, journal: Mapping[str, bytes]) -> Json | None:
        self._count = sum(key.startswith(self.prefix) for key in journal)
        cut = (orjson.loads(journal[f"{self.prefix}{number}"]) for number in range(self._count))
        return assembled(cut) if self._count else None


def check_fit(stored: Json, settings: Json) -> None:
    """Refuse state that was built under other values of the settings that it depends on."""
    check_format(stored.get("format"), "The stored state")
    unfit = [
        f"{name} was {_spelled(stored['settings'].get(name))} and is now {_spelled(value)}"
        for name, value in settings.items()
        if stored["settings"].get(name) != value
    ]
    if unfit:
        raise TamisError(
            f"The configuration does not fit the stored state: {'; '.join(unfit)}. Go back to the earlier "
            "settings, or start afresh: with a new --state folder for files, or `tamis reset` for a stream."
        )


def _spelled(value: Any) -> str:
    return "not set" if value is None else orjson.dumps(value).decode()
