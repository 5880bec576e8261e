"""Work out a schema from a sample of the records alone. `roles` then corrects it by how the fields agree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import polars as pl

from tamis.dedup.fields.composites import compose
from tamis.dedup.fields.repeats import repeats
from tamis.dedup.fields.schema import Field, Schema, Unused, joined
from tamis.dedup.kinds import Column, Role, kinds, recognise
from tamis.dedup.kinds.category import is_flag, is_serial
from tamis.dedup.kinds.column import words_in
from tamis.dedup.settings import DedupSettings, FieldSettings
from tamis.text.scripts import romanise

MOST_COMPARED = 32
"""Of a wider record, only the fields that say most are compared."""
_NAMING = {"person": 2.0, "organisation": 1.0, "name": 0.5, "text": 0.5, "address": -1.0}
"""How likely a field of each kind is to name the thing."""
_SHORTEST_IDENTIFIER = 8
"""Characters. Postcodes and model numbers are shorter."""
_RANDOM_KEY = r"\{?(?=.*[a-f])[0-9a-f-]{24,}\}?"
"""A UUID or a digest. Where none repeats, it most likely names the row and not the thing."""
_CODED = ("email", "phone", "date", "code", "literal")
_UNSET = FieldSettings()


def profile(sample: pl.DataFrame, records: int, settings: DedupSettings, events: Sequence[Unused] = ()) -> Schema:
    """`records` is how many the sample was drawn from, and `events` the fields already known to say nothing of them."""
    unused = [*events, *_left_out(sample.columns, settings)]
    gone = {name for field in unused for name in field.columns}
    names = sorted({*sample.columns, *settings.ruled} - gone)
    sample = _without_copies(sample, names)
    columns = [Column(name, joined(sample, [name], "").to_list()) for name in names]

    declared = {name: given.columns for name, given in settings.fields.items() if given.columns and given.is_compared}
    taken = {name for parts in declared.values() for name in parts}
    own = settings.fields.keys() | settings.ruled
    single = [column for column in columns if column.name not in taken or column.name in settings.ruled]
    unused += [
        Unused(one.name, (one.name,), "has no values")
        for one in single
        if not one.words and one.name not in settings.ruled
    ]
    single = [column for column in single if column.words or column.name in settings.ruled]
    repeated = repeats(single, kept=own)
    unused += [Unused(name, (name,), f"repeats {' and '.join(others)}") for name, others in repeated.items()]

    free = [column for column in single if column.name not in own and column.name not in repeated]
    found: list[tuple[Column, tuple[str, ...], str]] = [(one, (one.name,), "") for one in single if one.name in own]
    for group in compose(free, {column.name: recognise(column).name for column in free}):
        parts = tuple(column.name for column in group.columns)
        whole = group.columns[0] if len(parts) == 1 else _whole(" + ".join(parts), sample, parts, group.kind)
        found.append((whole, parts, group.kind))
    for name, parts in declared.items():
        found.append((_whole(name, sample, parts, settings.fields[name].kind or ""), parts, ""))

    described = [(_describe(column, parts, kind, records, settings), column) for column, parts, kind in found]
    described.sort(key=lambda each: (each[0].name not in own, -each[0].filled * each[0].bits, each[0].name))
    unused += [
        Unused(field.name, field.columns, f"is not among the {MOST_COMPARED} that say most")
        for field, _ in described[MOST_COMPARED:]
    ]
    return Schema(_with_roles(described[:MOST_COMPARED], settings), tuple(sorted(unused)))


def _left_out(names: Sequence[str], settings: DedupSettings) -> list[Unused]:
    """The columns that the settings leave out. One that a hard rule names is always read."""
    wanted = {part for name in settings.compare or () for part in settings.columns_of(name)}
    ignored = {settings.updated, *(part for name in settings.ignore for part in settings.columns_of(name))}
    ignored |= {
        part for name, given in settings.fields.items() if not given.is_compared for part in settings.columns_of(name)
    }
    return [
        Unused(name, (name,), "is left out by the settings")
        for name in names
        if name not in settings.ruled and (name in ignored or (settings.compare is not None and name not in wanted))
    ]


def _without_copies(sample: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """A record that comes many times says no more about its fields than one that comes once."""
    present = [sample.get_column(name).to_list() for name in names if name in sample]
    if len(present) < 2:
        return sample
    firsts = {row: place for place, row in reversed(list(enumerate(zip(*present, strict=True))))}
    return sample[sorted(firsts.values())]


def _whole(name: str, sample: pl.DataFrame, parts: Sequence[str], kind: str) -> Column:
    whole = Column(name, joined(sample, parts, kind).to_list())
    whole.hints |= {hint for part in parts for hint in Column(part, []).hints}
    return whole


def _describe(column: Column, parts: tuple[str, ...], kind: str, records: int, settings: DedupSettings) -> Field:
    given = settings.fields.get(column.name, _UNSET)
    kind = given.kind or kind or recognise(column).name
    if column.name in settings.ruled and (kind == "code" or (not given.kind and kind not in _CODED)):
        kind = "literal"  # A rule goes by every character, not by words in any order.
    if len(column.counts) == len(column.words) and column.matching(_RANDOM_KEY) > 0.9:
        column.hints |= {"incidental"}
    if kind == "category" and is_serial(column):
        column.hints |= {"serial"}
    if kind == "category" and is_flag(column):
        column.hints |= {"incidental"}
    is_long = bool(column.words) and median(len("".join(words)) for words in column.words) >= _SHORTEST_IDENTIFIER
    is_code = kinds()[kind].like == "code" and (is_long or "identifier" in column.hints)
    return Field(
        name=column.name,
        columns=parts,
        kind=kind,
        fitted=kinds()[kind].fit(column, records),
        placeholders=tuple(" ".join(words_in(romanise(value))) for value in given.placeholders or ()),
        role=kinds()[kind].role,
        why="",
        weight=1.0 if given.weight is None else given.weight,
        is_identifier=(kind == "email" or is_code) and not column.hints & {"postcode", "incidental"},
        hints=tuple(sorted(column.hints & {"name", "birth", "incidental", "identifier", "city", "postcode", "serial"})),
        filled=column.filled,
        bits=column.bits,
        length=column.length,
    )


def _with_roles(described: Sequence[tuple[Field, Column]], settings: DedupSettings) -> tuple[Field, ...]:
    naming = [(field, column) for field, column in described if field.comparator.like in _NAMING and column.words]
    name, names = max(naming, key=lambda each: _naming_power(*each), default=(None, None))
    fields = []
    for field, column in sorted(described, key=lambda each: each[0].name):
        given = settings.fields.get(field.name, _UNSET)
        role, why = _presumed_role(field, column, field is name, given)
        is_given = given.placeholders is not None or (
            field.name in settings.ruled and field.name not in settings.merge_if_same
        )
        placeholders = field.placeholders if is_given or field.kind not in _CODED else _too_common(column, names)
        fields.append(replace(field, is_name=field is name, role=role, why=why, placeholders=placeholders))
    return tuple(fields)


def _naming_power(field: Field, column: Column) -> float:
    by_header = 2.0 * bool(column.hints & {"name", "given", "family"}) - 2.0 * bool(
        column.hints & {"incidental", "city"}
    )
    return _NAMING[field.comparator.like] + by_header + min(field.bits, 12) / 3 + 3 * field.filled - 3 * field.is_prose


def _presumed_role(field: Field, column: Column, is_name: bool, given: FieldSettings) -> tuple[Role, str]:
    if given.role:
        return given.role, "as the settings say"
    if is_name:
        return "identity", "it names the thing"
    if "serial" in field.hints:
        return "identity", "its values tell siblings apart"
    if "incidental" in column.hints and not column.hints & {"birth", "identifier"}:
        return "description", "its header suggests that it may change"
    if column.hints & {"given", "family"}:
        return "identity", "it is part of a name"
    return field.role, "as is usual for its kind"


def _too_common(column: Column, names: Column | None) -> tuple[str, ...]:
    """Values that far more things hold than any real value of an identifying field could explain."""
    holders = range(len(column.cells)) if names is None else map(tuple, names.cell_words)
    counts = Counter(value for value, _ in set(zip(map(" ".join, column.cell_words), holders, strict=True)) if value)
    if len(counts) < 20 or (typical := median(counts.values())) > 2 or names is None:
        return ()
    bound = max(10 * typical, 5 * counts.most_common(10)[-1][1], 0.005 * counts.total())
    return tuple(sorted(value for value, count in counts.items() if count >= bound))
