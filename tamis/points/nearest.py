"""A k-d tree that answers one question quickly: which site is nearest?

Labelling asks this of every point, so it decides the speed of the whole stage; SciPy's general tree is slower at it.
"""

import numpy as np

from tamis.arrays import Floats, Ints, kernel

LEAF_SIZE = 8


class NearestSite:
    """A balanced tree laid out as a heap: node n has the children 2n and 2n + 1, and the leaves come last."""

    def __init__(self, sites: Floats) -> None:
        leaves = 1 << ((len(sites) - 1) // LEAF_SIZE).bit_length()
        self._axes, self._splits = np.zeros(leaves, np.int64), np.zeros(leaves)
        groups = [np.empty(0, np.int64), np.arange(len(sites))]
        for node in range(1, leaves):
            group = groups[node]
            axis = np.ptp(sites[group], axis=0).argmax()
            group, half = group[np.argsort(sites[group, axis], kind="stable")], len(group) // 2
            self._axes[node], self._splits[node] = axis, sites[group[half - 1 : half + 1], axis].mean()
            groups += [group[:half], group[half:]]
        self._order = np.concatenate(groups[leaves:])
        self._starts = np.cumsum([0, *map(len, groups[leaves:])])
        self._sites = np.ascontiguousarray(sites[self._order])

    def query(self, points: Floats) -> tuple[Ints, Floats]:
        """Each point's nearest site, and the distance to it. A point with NaN is infinitely far from some site."""
        points = np.require(points, np.float64, ["C", "W"])
        found, distances = np.empty(len(points), np.int64), np.empty(len(points))
        _search(points, self._sites, self._axes, self._splits, self._starts, found, distances)
        return self._order[found], distances


@kernel
def _search(
    points: Floats, sites: Floats, axes: Ints, splits: Floats, starts: Ints, found: Ints, distances: Floats
) -> None:
    leaves = len(axes)
    waiting, bounds = np.empty(64, np.int64), np.empty(64)
    for row in range(len(points)):
        best, least = 0, np.inf
        waiting[0], bounds[0], depth = 1, 0.0, 1
        while depth:
            depth -= 1
            if not bounds[depth] < least:
                continue
            node = waiting[depth]
            while node < leaves:
                gap = points[row, axes[node]] - splits[node]
                node = 2 * node + (gap > 0)
                waiting[depth], bounds[depth] = node ^ 1, gap * gap
                depth += 1
            for site in range(starts[node - leaves], starts[node - leaves + 1]):
                square = 0.0
                for axis in range(points.shape[1]):
                    square += (points[row, axis] - sites[site, axis]) ** 2
                if square < least:
                    best, least = site, square
        found[row], distances[row] = best, np.sqrt(least)
