"""A latitude and a longitude, compared as one distance on the globe. The table's own density sets the scale."""

import math
import re
from collections.abc import Iterable

import numpy as np

from tamis.arrays import Array
from tamis.dedup.compare.characters import number_in
from tamis.dedup.compare.vector import Pairs, settle_plain
from tamis.dedup.kinds.column import Column
from tamis.dedup.kinds.protocol import Kind
from tamis.dedup.tokens.layout import Splitting
from tamis.dedup.tokens.tokenising import spelling
from tamis.kernels import lean_kernel

DEGREES = r"[-+]?\d{1,3}[.,]\d{3,20}"
_COORDINATES = re.compile(
    r"[(\[]?([-+]?\d{1,3}(?:[.,]\d{1,20})?)[,;]? ?(?<=[ ,;])([-+]?\d{1,3}(?:[.,]\d{1,20})?)[)\]]?"
)
_METRES_IN_A_DEGREE = 111_195.0
_SCALES = (50.0, 200.0, 800.0)
"""Metres. So few, because a change of scale builds the index anew."""
_GRIDS = ((2, 0.0), (2, 0.5), (16, 0.25))
"""Each grid's width in scales, and its offset. Points that a line of one grid parts share a square in another."""
_ELSEWHERE = 8
_FITTED_ON = 500


class Place(Kind):
    name = like = "place"
    splitting = Splitting.VERBATIM
    blocking = 0
    vetoes = ("outright",)

    @classmethod
    def recognise(cls, column: Column) -> float:
        return 0.92 * (column.matching(rf"[(\[]?{DEGREES}(?:[,;] ?| ){DEGREES}[)\]]?") > 0.7)

    @classmethod
    def fit(cls, column: Column, records: int) -> float:
        """The scale nearest to the usual distance from a place to the next."""
        points = sorted(set(filter(None, map(_coordinates, column.values))))
        some = np.array(points[:: 1 + len(points) // _FITTED_ON]).reshape(-1, 2)
        if len(some) < 2:
            return _SCALES[-1]
        flat = some * [1, math.cos(math.radians(np.median(some[:, 0])))] * _METRES_IN_A_DEGREE
        nearest = np.sort(np.linalg.norm(flat[:, None] - flat, axis=2), axis=1)[:, 1]
        usual = max(1.0, np.median(nearest) * math.sqrt(len(some) / records))
        return min(_SCALES, key=lambda scale: abs(math.log(scale / usual)))

    def normalise(self, value: str) -> str:
        point = _coordinates(value)
        return f"{point[0]:.5f} {point[1]:.5f}" if point else ""

    def keys(self, value: str) -> Iterable[str]:
        latitude, longitude = map(float, value.split())
        for number, (scales, offset) in enumerate(_GRIDS):
            width = scales * self.fitted / _METRES_IN_A_DEGREE
            row = math.floor(latitude / width + offset)
            eastward = longitude % 360 * math.cos(math.radians(row * width))
            yield f"{number}/{row}/{math.floor(eastward / width + offset)}"

    def compare_all(self, pairs: Pairs, field: int, extra: int, out: Array) -> None:
        _compare(pairs, field, extra, self.fitted, out)


def metres_in(vectors: Array) -> Array:
    """The distances that comparison vectors of places hold."""
    metres: Array = 10 ** (5 * vectors["gap"].astype(np.float64)) - 1
    return metres


def _coordinates(value: str) -> tuple[float, float] | None:
    """None also for 0, 0, where geocoders put what they cannot find."""
    if not (found := _COORDINATES.fullmatch(value)):
        return None
    latitude, longitude = (float(part.replace(",", ".")) for part in found.groups())
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 360 and (latitude or longitude) else None


@lean_kernel
def _compare(pairs: Pairs, field: int, squares: int, scale: float, out: Array) -> None:
    tokens = pairs.tokens
    for pair in range(len(out)):
        record, other, vector = pairs.left[pair], pairs.right[pair], out[pair]
        x, y = tokens.cells[record, field], tokens.cells[other, field]
        if settle_plain(x, y, vector):
            continue
        ours, theirs = (
            number_in(spelling(tokens, tokens.words[x.first])),
            number_in(spelling(tokens, tokens.words[y.first])),
        )
        east = number_in(spelling(tokens, tokens.words[x.last - 1])) - number_in(
            spelling(tokens, tokens.words[y.last - 1])
        )
        east = ((east + 180) % 360 - 180) * math.cos(math.radians((ours + theirs) / 2))
        metres = math.hypot(ours - theirs, east) * _METRES_IN_A_DEGREE
        vector.similarity = vector.containment = 1 / (1 + metres / scale)
        vector.gap = math.log10(1 + metres) / 5
        vector.rarity = vector.shared = vector.similarity * tokens.words[tokens.cells[record, squares].first].rarity
        vector.outright = metres > _ELSEWHERE * scale
