"""Read records by a schema: each field's columns joined, normalised by its kind, and packed."""

import numpy as np
import polars as pl

from tamis.dedup.fields.schema import Field, joined
from tamis.dedup.kinds.text import Text as TextKind
from tamis.dedup.settings import DedupSettings
from tamis.dedup.tokens.layout import CELL, GRAM_KEYS, WORD_KEYS, Layout, Splitting
from tamis.dedup.tokens.packing import Text, pack
from tamis.dedup.tokens.vocabulary import vocabulary

_NAME_WEIGHT, _PROSE_WEIGHT = 1.5, 0.4
"""What the blocking keys of such a field count for, against those of any other."""
Fields = tuple[Field, ...]


def layout_of(fields: Fields, settings: DedupSettings) -> Layout:
    values = []
    extras: list[tuple[Splitting, int, int, float, int, bool, bool]] = []
    for field in fields:
        kind, binding = field.comparator, field.name in settings.merge_if_same
        keys = kind.blocking & ~(GRAM_KEYS * field.is_prose)
        weight = _PROSE_WEIGHT if field.is_prose else _NAME_WEIGHT if field.is_name else 1.0
        extra = (len(fields) + len(extras)) * kind.has_keys
        values.append((kind.splitting, kind.tail, keys, weight, extra, kind.has_fillers, binding))
        if extra and isinstance(kind, TextKind):
            extras.append((Splitting.PROSE, 0, keys, weight, 0, False, False))
        elif extra:
            extras.append((Splitting.VERBATIM, 0, WORD_KEYS, 2 * weight, 0, False, False))
    placeholders = [
        (cell, spelling)
        for cell, field in enumerate(fields)
        for value in field.placeholders
        for spelling in (value, value.lstrip("0 "), field.comparator.normalise(value))
    ]
    return Layout(np.array(values + extras, CELL), len(fields), vocabulary(settings.abbreviations, placeholders))


def packed(records: pl.DataFrame, fields: Fields, layout: Layout) -> Text:
    cells = [field.comparator.cells(joined(records, field.columns, field.kind)) for field in fields]
    extras = [keys for field, (_, keys) in zip(fields, cells, strict=True) if field.comparator.has_keys]
    return pack([*(values for values, _ in cells), *extras], records.height, layout)


def way_of_reading(fields: Fields) -> object:
    """Two schemas for which this is equal can share an index."""
    return [
        (field.columns, field.kind, field.fitted, field.placeholders, field.is_name, field.is_prose) for field in fields
    ]
