"""Differences that matter or not depending on the pair's other fields."""

from typing import Any

from tamis.arrays import Array
from tamis.dedup.aligning import likeness
from tamis.dedup.evidence import Clash, Level
from tamis.dedup.kinds import Kind
from tamis.dedup.reading import GENERATION, Sheet
from tamis.kernels import inner

_ADDRESS, _DATE = 1 << Kind.ADDRESS, 1 << Kind.DATE
_SAME_PERSON = 1 << Kind.PERSON | 1 << Kind.EMAIL | _DATE


@inner
def crosscheck(a: Sheet, b: Sheet, fields: Array, levels: Array, clashes: Array) -> None:
    """Amend the levels and clashes of one pair, once every field has been compared."""
    _check_exchange(a, b, levels, clashes)
    compared, equal, unlike = 0, 0, 0  # The last two have a bit for each kind of field.
    for slot in range(len(fields)):
        compared += levels[slot] != Level.MISSING
        equal |= (levels[slot] == Level.EQUAL) << fields[slot].kind
        unlike |= (levels[slot] >= Level.DISTANT) << fields[slot].kind
    has_moved = equal & _SAME_PERSON == _SAME_PERSON and unlike & _ADDRESS
    for slot in range(len(fields)):
        kind, level = fields[slot].kind, levels[slot]
        if has_moved and clashes[slot] == Clash.OUTRIGHT and kind in (Kind.PERSON, Kind.CATEGORY, Kind.CODE):
            clashes[slot] = Clash.NONE.value  # The town and the postcode change with the address.
        elif level > Level.EQUAL and clashes[slot] == Clash.NONE:
            # With nothing else to go by, a near miss is as likely the next mailbox or line.
            near_miss = compared == 1 and kind in (Kind.EMAIL, Kind.PHONE) and level != Level.CONTAINED
            # A son is often written without the Jr, and only a date tells him from his father.
            suffixed = kind == Kind.PERSON and _has_generation(a, a.cells[slot]) != _has_generation(b, b.cells[slot])
            if near_miss or (suffixed and not equal & _DATE):
                clashes[slot] = Clash.SLIGHT.value


@inner
def _check_exchange(a: Sheet, b: Sheet, levels: Array, clashes: Array) -> None:
    """Where one value has changed fields, the two values that it displaced must be alike as well."""
    ours = theirs = -1
    for slot in range(len(levels)):
        if levels[slot] == Level.MOVED:
            ours = slot if a.words[a.cells[slot].first].credit == 0 else ours
            theirs = slot if b.words[b.cells[slot].first].credit == 0 else theirs
    if ours >= 0 and theirs >= 0:
        x, y = a.cells[ours], b.cells[theirs]
        if not likeness(a.characters[x.start : x.end], b.characters[y.start : y.end]):
            levels[ours], clashes[ours] = Level.DIFFERENT.value, Clash.OUTRIGHT.value


@inner
def _has_generation(sheet: Sheet, cell: Any) -> bool:
    roles = 0
    for word in sheet.words[cell.first : cell.last]:
        roles |= word.role
    return bool(roles & GENERATION)
