"""Generated shapes whose clusters are known, and the means to score a clustering of them."""

import numpy as np

from tamis.points import PointSettings, PointSummary, reduce


def settings_for(points, **options):
    return PointSettings(fields=tuple(f"x{axis}" for axis in range(points.shape[1])), **options)


def summary_of(points, **options):
    summary = PointSummary(settings_for(points, **options))
    summary.add(points)
    return summary


def model_of(points, previous=None, **options):
    return reduce(summary_of(points, **options), settings_for(points, **options), previous)


def adjusted_rand(truth, found):
    """Over the points that are not noise. A point wrongly called noise is a cluster of its own."""
    truth, found = truth[truth >= 0], found[truth >= 0]

    def pairs(labels):
        counts = np.unique(labels, return_counts=True)[1].astype(float)
        return (counts * (counts - 1) / 2).sum()

    real, claimed = pairs(truth), pairs(found[found >= 0])
    both = pairs((truth * (found.max() + 1) + found)[found >= 0])
    chance = real * claimed / pairs(np.zeros(len(truth)))
    return (both - chance) / ((real + claimed) / 2 - chance)


class Shapes:
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)

    def heap(self, centre, count, spread=1.0):
        return self.random.normal(centre, spread, (count, len(centre)))

    def box(self, low, high, count):
        return self.random.uniform(low, high, (count, len(low)))

    def arc(self, centre, radius, count, spread, start=0.0, end=2 * np.pi):
        angles = self.random.uniform(start, end, count)
        return self.heap(centre, count, spread) + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def labelled(*parts):
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
