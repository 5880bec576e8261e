"""Round, separated clusters of points in a square field: the set-up of the distributed CURE paper."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from tamis.arrays import Floats
from tamis.errors import TamisError

FRAME_CELLS = 500_000
MAX_DIMENSIONS = 256
MAX_CLUSTERS = 100_000
# Each cluster has a cell of a grid to itself. In widths of a cell, these two leave a gap of 0.44 or more
# between clusters: 24 units for 80 clusters in a field of 500, where the paper merges at 20.
RADIUS = 0.22
JITTER = 0.06


def points(
    size: int, dimensions: int = 2, clusters: int = 80, field: float = 500.0, seed: int = 0
) -> Iterator[pl.DataFrame]:
    """Yield `size` points within [0, field] on every axis, in frames of bounded size and in random order.

    The columns are x, y and z (x1, x2, ... past three dimensions), then `cluster`, the true answer.

    >>> frame = pl.concat(points(1000, clusters=3))
    >>> frame.columns, frame.height, frame["cluster"].n_unique()
    (['x', 'y', 'cluster'], 1000, 3)
    """
    if size < 1 or seed < 0:
        raise TamisError(f"The size must be 1 or more and the seed 0 or more, not {size} and {seed}.")
    if not 1 <= dimensions <= MAX_DIMENSIONS:
        raise TamisError(f"Points have 1 to {MAX_DIMENSIONS} dimensions, not {dimensions}.")
    if not 1 <= clusters <= MAX_CLUSTERS:
        raise TamisError(f"The number of clusters must be from 1 to {MAX_CLUSTERS:,}, not {clusters}.")
    if not 0 < field < math.inf:
        raise TamisError(f"The field's width must be a number above 0, not {field}.")
    return _frames(np.random.default_rng(seed), size, dimensions, clusters, field)


def _frames(
    random: np.random.Generator, size: int, dimensions: int, clusters: int, field: float
) -> Iterator[pl.DataFrame]:
    names = list("xyz"[:dimensions]) if dimensions <= 3 else [f"x{axis + 1}" for axis in range(dimensions)]
    side = next(side for side in range(1, clusters + 1) if side**dimensions >= clusters)
    centres = _cells(random, clusters, side, dimensions) + 0.5 + random.uniform(-JITTER, JITTER, (clusters, dimensions))
    decimals = max(0, 7 - math.floor(math.log10(field)))
    step = FRAME_CELLS // dimensions
    for start in range(0, size, step):
        cluster = random.permutation(np.arange(start, min(start + step, size)) % clusters)
        places = (centres[cluster] + RADIUS * _bell(random, len(cluster), dimensions)) * (field / side)
        yield pl.DataFrame(places.round(decimals), schema=names, orient="row").with_columns(cluster=cluster)


def _cells(random: np.random.Generator, count: int, side: int, dimensions: int) -> Floats:
    """Distinct cells of a grid. The first axes keep them distinct, so that the rest can be drawn freely."""
    axes = next(axes for axes in range(1, dimensions + 1) if side**axes >= count)
    cells = random.integers(side, size=(count, dimensions)).astype(np.float64)
    cells[:, :axes] = np.transpose(np.unravel_index(random.choice(side**axes, count, replace=False), (side,) * axes))
    return cells


def _bell(random: np.random.Generator, count: int, dimensions: int) -> Floats:
    """Normal offsets, with the few that fall outside the unit ball drawn again."""
    offsets = random.normal(scale=1 / (math.sqrt(dimensions) + 1.5), size=(count, dimensions))
    outside = np.einsum("ij,ij->i", offsets, offsets) > 1
    if outside.any():
        offsets[outside] = _bell(random, int(outside.sum()), dimensions)
    return offsets
