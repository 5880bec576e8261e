"""Where the marks of the report's charts go. Lengths are percentages, so that a chart fits any width."""

from typing import NamedTuple

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.points import PointModel

BINS, COLOURS = 50, 8
DRAWN_REPRESENTATIVES = 2_000
"""More would hide the points."""

_MARGIN = 3.0


class Bar(NamedTuple):
    start: float
    end: float
    merged: int
    asked: int
    height: float


class Dot(NamedTuple):
    x: float
    y: float
    cluster: int


class Scatter(NamedTuple):
    points: list[Dot]
    representatives: list[Dot]
    centroids: list[Dot]
    low: Floats
    high: Floats
    colours: dict[int, int]
    """Each cluster's place in the palette."""


def histogram(merged: Floats, asked: Floats) -> list[Bar]:
    """The bins that hold a score. Heights are logarithmic, because most scores are all but 1.

    >>> [(bar.start, bar.merged, bar.asked, bar.height) for bar in histogram(np.ones(99), np.full(9, 0.5))]
    [(0.5, 0, 9, 50.0), (0.98, 99, 0, 100.0)]
    """
    counts = np.array([np.histogram(scores, BINS, (0, 1))[0] for scores in (merged, asked)])
    heights = np.log1p(counts.sum(axis=0))
    heights = (100 * heights / (heights.max() or 1)).round(1)
    return [
        Bar(at / BINS, (at + 1) / BINS, int(counts[0, at]), int(counts[1, at]), float(heights[at]))
        for at in np.flatnonzero(heights).tolist()
    ]


def scatter(points: Floats, clusters: Ints, model: PointModel) -> Scatter:
    """The first two coordinates, framed on the clusters so that one wild point cannot squeeze the rest together."""
    centroids = np.array([cluster.centroid for cluster in model.clusters])
    representatives = np.concatenate([cluster.representatives for cluster in model.clusters])
    ids = np.array([cluster.id for cluster in model.clusters])
    owners = np.repeat(ids, [len(cluster.representatives) for cluster in model.clusters])
    framed = np.concatenate([representatives, points[clusters >= 0]])[:, :2]
    low, high = framed.min(axis=0), framed.max(axis=0)

    def dots(coordinates: Floats, labels: Ints) -> list[Dot]:
        placed = np.full((len(labels), 2), 50.0)
        for axis in np.flatnonzero(high > low):
            with np.errstate(over="ignore"):  # Halves, because the span of two floats may be too large for one.
                share = (coordinates[:, axis] / 2 - low[axis] / 2) / (high[axis] / 2 - low[axis] / 2)
                placed[:, axis] = _MARGIN + (100 - 2 * _MARGIN) * share
        inside = ((placed >= 0) & (placed <= 100)).all(axis=1)
        rows = zip(placed[inside].tolist(), labels[inside].tolist(), strict=True)
        return [Dot(round(x, 2), round(100 - y, 2), label) for (x, y), label in rows]

    step = 1 + (len(owners) - 1) // DRAWN_REPRESENTATIVES
    drawn = dots(points, clusters), dots(representatives[::step], owners[::step])
    return Scatter(*drawn, dots(centroids, ids), low, high, colours([*drawn[0], *drawn[1]]))


def colours(dots: list[Dot]) -> dict[int, int]:
    """Each cluster in turn takes the colour whose nearest dot so far is furthest from its own.

    >>> colours([Dot(0, 0, 0), Dot(1, 0, 8)])
    {0: 0, 8: 1}
    """
    table = np.array([dot for dot in dots if dot.cluster >= 0]).reshape(-1, 3)
    places, owners = table[:, 0] + 1j * table[:, 1], table[:, 2].astype(int)
    nearest, chosen = np.full((COLOURS, len(places)), np.inf), {}
    for cluster in np.unique(owners).tolist():
        own = owners == cluster
        chosen[cluster] = colour = int(nearest[:, own].min(axis=1).argmax())
        for place in places[own]:
            np.minimum(nearest[colour], np.abs(places - place), out=nearest[colour])
    return chosen
