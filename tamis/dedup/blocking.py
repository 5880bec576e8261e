"""The stored records and their index: everything needed to find candidates and to compare them."""

import numpy as np
import polars as pl

from tamis.arrays import Array, Bools, Growing, Ints, in_slices
from tamis.dedup.candidates import Effort, Scope, search
from tamis.dedup.comparing import compare
from tamis.dedup.corpus import Corpus, Text
from tamis.dedup.evidence import Evidence
from tamis.dedup.index import Index
from tamis.dedup.keys import hash_values
from tamis.dedup.profile import Profile, grouping_passes, guide_for
from tamis.dedup.reading import blank_sheet
from tamis.dedup.settings import DedupSettings
from tamis.store import RecordStore

SLICE = 8192
"""Pairs that one thread compares at a time."""
_QUICKLY_INDEXED = 20_000


class BlockingIndex:
    def __init__(self, records: RecordStore, settings: DedupSettings, *, one_per_source: bool) -> None:
        self.settings = settings
        self.corpus = Corpus()
        self.corpus.expect([*settings.merge_if_same, *settings.never_if_different])
        self.live = 0
        self._one_per_source = one_per_source
        self._alive, self._partitions, self._sources = Growing(np.bool_), Growing(np.int32), Growing(np.int32)
        self._records = records
        self._row_of, self._text_of = Growing(np.int64), Growing(np.int64)
        self._index: Index | None = None
        self._indexed_as: object = None

    @property
    def scope(self) -> Scope:
        return Scope(self.corpus.text, self._alive.values, self._partitions.values, self._sources.values)

    @property
    def alive(self) -> Bools:
        return self._records.live

    @property
    def sources(self) -> Array:
        return self._records.source_numbers if self._one_per_source else np.broadcast_to(-1, len(self.alive))

    def texts(self, rows: Ints) -> Ints:
        return self._text_of.values[rows]

    @property
    def index(self) -> Index:
        assert self._index is not None, "prepare() comes first"
        return self._index

    def append(self, rows: Ints, fields: pl.DataFrame) -> None:
        self._text_of.extend(np.zeros(self._records.height - len(self._text_of)))
        self._text_of.values[rows] = len(self.corpus) + np.arange(len(rows))
        self._row_of.extend(rows)
        self.corpus.append(fields)
        self.live += fields.height
        self._alive.extend(np.ones(fields.height))
        self._partitions.extend(self._records.partition_numbers[rows] + 1)
        self._sources.extend(self.sources[rows])

    def remove(self, rows: Ints) -> None:
        rows = self.texts(rows)
        self._alive.values[rows] = False
        self.live -= len(rows)
        if self._index:
            self._index.forget(self.corpus.text, rows, self._partitions.values)

    def is_prepared_for(self, profile: Profile) -> bool:
        return self._index is not None and self._indexed_as == _reading(profile)

    def prepare(self, profile: Profile) -> None:
        """Bring the index up to date. It is built anew only when records must be read differently, or it is full."""
        if not self.is_prepared_for(profile) or self.index.outgrown(self.live):
            self._index, self._indexed_as = None, _reading(profile)
            self.corpus.expect(field.name for field in profile)
            guide = guide_for(profile, self.corpus, self.settings)
            self._index = Index(guide, grouping_passes(profile, self.live), self.live)
        self.index.extend(self.corpus.text, self._alive.values, self._partitions.values)

    def refresh(self, profile: Profile) -> None:
        """Rebuild, where that is cheap. A grown index keeps the blocking passes chosen when it was small."""
        if self.live <= _QUICKLY_INDEXED:
            self._index = None
        self.prepare(profile)

    def search(self, rows: Ints, effort: Effort) -> tuple[Ints, Ints, int]:
        scope = self.scope
        left, right, cut_short = search(self.index, self.texts(rows), scope, scope, effort)
        return self._row_of.values[left], self._row_of.values[right], cut_short

    def compare(self, left: Ints, right: Ints, ours: Text | None = None) -> Evidence:
        """The evidence on pairs of stored rows, or on rows of `ours` against stored ones."""
        text, index = self.corpus.text, self.index
        left, right = left if ours else self.texts(left), self.texts(right)

        def compare_slice(part: slice) -> Evidence:
            return compare(ours or text, left[part], text, right[part], index.guide, index.frequencies, self.live)

        return Evidence.joined(list(in_slices(compare_slice, len(left), SLICE)))

    def search_for(self, record: Text, source: str | None, partition: str | None, effort: Effort) -> Ints:
        """The candidates of one record that is not stored."""
        source_number, partition_number = self._records.numbers_of(source if self._one_per_source else None, partition)
        own = Scope(
            record,
            np.ones(1, bool),
            np.array([partition_number + 1], np.int32),
            np.array([source_number], np.int32),
        )
        return self._row_of.values[search(self.index, np.zeros(1, np.int64), own, self.scope, effort)[1]]

    def values(self, rows: Ints, chosen: Bools) -> Array:
        """The hashes of some compared fields' values, with 0 for a blank."""
        if not chosen.any():
            return np.zeros((len(rows), 0), np.int64)
        guide, hashes = self.index.guide, np.empty((len(rows), len(chosen)), np.int64)
        hash_values(self.corpus.text, self.texts(rows), guide, blank_sheet(guide), hashes)
        return np.ascontiguousarray(hashes[:, chosen])


def _reading(profile: Profile) -> object:
    return [(field.name, field.kind, field.month_first, field.placeholders, field.bookkeeping) for field in profile]
