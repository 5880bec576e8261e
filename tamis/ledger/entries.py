"""The journal's form of a stored record."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np
import orjson

from tamis.arrays import Array, Ints
from tamis.journal import Entry
from tamis.ledger.corrections import Corrections, framed
from tamis.ledger.settling import RESULT, Published
from tamis.store import NO_ROW, RecordStore
from tamis.store.batch import Records, key_of
from tamis.store.documents import flat, tabulated
from tamis.wire import MAX_MESSAGE

RECORD = "record/"

# A record's entry is one line that lists these, and a second line with the record as it arrived.
_LABELS = ("id", "source", "partition", "origin")
_ORDER, _RESULTS = ("age", "written"), RESULT.names or ()
_COLUMNS = (*_ORDER, *_RESULTS, *_LABELS, "changes")
_LINKS = ("match", "candidate")  # Rows in memory, keys in the journal.
_SLICE = 20_000  # Records turned into Python objects at a time.


def record_entries(
    store: RecordStore, results: Array, corrections: Corrections, rows: Ints, keyed_by_source: bool
) -> Iterator[Entry]:
    """`keyed_by_source` says that a source is a whole input, whose ids mean nothing in the other inputs."""
    for start in range(0, len(rows), _SLICE):
        some = rows[start : start + _SLICE]
        columns: dict[str, list[Any]] = {name: store.order[name][some].tolist() for name in _ORDER}
        columns |= {name: results[name][some].tolist() for name in _RESULTS}
        for name in _LABELS:
            columns[name] = [None] * len(some) if (labels := store.labels(name, some)) is None else labels.to_list()
        columns |= {name: _linked_keys(store, results[name][some]) for name in _LINKS}
        columns["changes"] = corrections.lists(some)
        if None in columns["origin"]:
            named = zip(columns["origin"], columns["id"], columns["source"], strict=True)
            columns["origin"] = [was or key_of(id, source if keyed_by_source else None) for was, id, source in named]
        heads = zip(*(columns[name] for name in _COLUMNS), strict=True)
        for key, head, document in zip(store.keys(some).to_list(), heads, store.documents(some), strict=True):
            body = b"\n" + document.encode()
            entry = orjson.dumps(head) + body
            # Changes are the one part with no limit of its own, and the models can give them again.
            yield RECORD + key, entry if len(entry) <= MAX_MESSAGE else orjson.dumps((*head[:-1], ())) + body


def _linked_keys(store: RecordStore, links: Ints) -> list[str | None]:
    keys = iter(store.keys(links[links != NO_ROW]).to_list())
    return [None if link == NO_ROW else next(keys) for link in links.tolist()]


def load_records(store: RecordStore, published: Published, corrections: Corrections, entries: list[bytes]) -> None:
    """Fill an empty store, oldest record first. The entries are used up, to give their memory back on the way."""
    entries.sort(key=lambda entry: int(entry[1 : entry.index(b",")]), reverse=True)
    links: dict[str, dict[int, str]] = {name: {} for name in _LINKS}
    while entries:
        lines = [entry.decode().partition("\n") for entry in reversed(entries[-_SLICE:])]
        del entries[-_SLICE:]
        heads, documents = orjson.loads(f"[{','.join(line[0] for line in lines)}]"), [line[2] for line in lines]
        columns = {name: list(map(itemgetter(place), heads)) for place, name in enumerate(_COLUMNS)}
        fields = tabulated(flat(documents), store.field_names, complete=True)
        records = Records.of(
            fields, columns["id"], columns["source"], columns["partition"], columns["origin"], documents
        )
        rows = store.write(records, np.full(len(heads), NO_ROW))
        published.grow(store.height)
        corrections.grow(store.height)
        corrections.replace(rows, framed(columns["changes"]))
        for name in _ORDER:
            store.order[name][rows] = columns[name]
        for name in _RESULTS:
            if name in links:
                links[name] |= {row: key for row, key in enumerate(columns[name], int(rows[0])) if key is not None}
            else:
                published.results[name][rows] = columns[name]
    for name, keys in links.items():
        published.results[name][list(keys)] = store.find(keys.values())


def unpublished(entry: bytes) -> tuple[bytes, int]:
    """A record's entry as it would be had it never been published, and its entity."""
    line, _, document = entry.partition(b"\n")
    head = orjson.loads(line)
    head[_COLUMNS.index("revision")] = 0
    return orjson.dumps(head) + b"\n" + document, head[_COLUMNS.index("entity")]
