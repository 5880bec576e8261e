"""Tables of variants, such as a catalogue with a row for each size.

The rows of one product look like duplicates, and are so many that the table seems to say that duplicates may differ in
size. But duplicates only differ in a field now and then. Where nearly all the likely pairs differ as the members of a
series do, they are variants, and that difference parts them.
"""

from collections.abc import Sequence

import numpy as np

from tamis.arrays import Array, Bools
from tamis.dedup.fields.schema import Field

VARIANT_ODDS = -3.5
"""The most log odds that two variants get: too low for a close call, and high enough for answers to overrule."""
_NEARLY_ALL, _MANY, _FEWEST = 0.75, 0.25, 10


def differ_as_variants(fields: Sequence[Field], vectors: Array) -> Bools:
    """By field and pair: the two names hold different sizes or numbers, or a field of such words differs."""
    names, serials = (
        np.array(flags, bool)[:, None]
        for flags in ([field.is_name for field in fields], ["serial" in field.hints for field in fields])
    )
    differing: Bools = (vectors["outright"] > 0) & (serials | (names & (vectors["variant"] > 0)))
    return differing


def variant_fields(fields: Sequence[Field], likely: Array) -> tuple[int, ...]:
    """The places of the fields that tell a table's variants apart, given the vectors of its likely duplicates."""
    differing = differ_as_variants(fields, likely)
    if differing.any(axis=0).sum() < max(_FEWEST, _NEARLY_ALL * differing.shape[1]):
        return ()
    return tuple(np.flatnonzero(differing.mean(axis=1) >= _MANY).tolist())
