"""Turn a merged summary into a model: cluster its points, set the noise aside, pick representatives, keep the ids."""

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.points import cure
from tamis.points.groups import members_of
from tamis.points.merging import merge_by_density
from tamis.points.model import Cluster, PointModel
from tamis.points.neighbours import Graph, graph_of
from tamis.points.noise import find_noise
from tamis.points.representatives import centroids_of, covering, reaches_of, scattered, shrunk
from tamis.points.settings import PointSettings
from tamis.points.summary import PointSummary
from tamis.points.units import from_units, in_units, unit_of

# Under the paper's rule a cluster is noise if it has fewer sampled points than this, and under a twentieth of the weight.
FEWEST_MEMBERS = 5


def reduce(summary: PointSummary, settings: PointSettings, previous: PointModel | None = None) -> PointModel:
    """Cluster a summary. A cluster keeps the id of the one in `previous` with which it shares most points."""
    if previous is None:
        previous = PointModel.empty(settings)
    sample, weights = summary.sample()
    if not len(sample):
        return PointModel(settings.fields, (), previous.next_id)
    if settings.half_life is None:
        weights = weights * (max(summary.count, len(sample)) / weights.sum())
    unit = unit_of(sample)
    points = in_units(sample, unit)

    labels, noise, spacings = _cluster(points, weights, settings, unit)
    strays = points[noise]
    sample, points, weights, spacings = (column[~noise] for column in (sample, points, weights, spacings))
    labels = np.unique(labels[~noise], return_inverse=True)[1]
    if not len(labels):
        return PointModel(settings.fields, (), previous.next_id)
    centroids = centroids_of(points, weights, labels)
    sites, owners = _representatives(points, labels, centroids, spacings, strays, settings)
    reaches = reaches_of(sites, points, spacings, strays)
    if settings.merge_distance is not None:
        reaches = np.maximum(reaches, settings.merge_distance / unit)
    ids, next_id = _ids(
        sample, weights, labels, previous if previous.fields == settings.fields else None, previous.next_id
    )

    clusters = []
    for id_, centroid, members, own in zip(ids, centroids, members_of(labels), members_of(owners), strict=True):
        shape = (from_units(values, unit) for values in (centroid, sites[own], reaches[own]))
        clusters.append(Cluster(id_, round(weights[members].sum()), *shape))
    return PointModel(settings.fields, tuple(sorted(clusters, key=lambda cluster: cluster.id)), next_id)


def _cluster(points: Floats, weights: Floats, settings: PointSettings, unit: float) -> tuple[Ints, Bools, Floats]:
    """Each point's label, whether it is noise, and the spacing of the points around it."""
    if settings.merge_distance is not None:
        labels = cure.merge_within(points, weights, settings.merge_distance / unit, *_cure_settings(settings))
        small = np.bincount(labels, weights) < min(FEWEST_MEMBERS * np.quantile(weights, 0.1), weights.sum() / 20)
        return labels, small[labels], np.zeros(len(points))
    if len(points) == 1:
        return np.zeros(1, np.int64), np.zeros(1, np.bool_), np.zeros(1)
    graph = graph_of(points, weights, settings.clusters)
    labels = merge_by_density(graph, None)
    noise = find_noise(graph, labels)
    if settings.clusters is not None:
        # A sparse cluster that must join a dense one to make up the number does not become noise by that.
        labels = merge_by_density(graph, settings.clusters)
        noise &= find_noise(graph, labels)
    return labels, noise, graph.spacings


def _cure_settings(settings: PointSettings) -> tuple[int, float]:
    return settings.representatives or cure.REPRESENTATIVES, cure.SHRINK if settings.shrink is None else settings.shrink


def _representatives(
    points: Floats, labels: Ints, centroids: Floats, spacings: Floats, noise: Floats, settings: PointSettings
) -> tuple[Floats, Ints]:
    """The representatives of all clusters, and the label of each."""
    count, shrink = settings.representatives, settings.shrink or 0.0
    if settings.merge_distance is not None:
        count, shrink = _cure_settings(settings)
    rows = (
        covering(points, labels, centroids, spacings, noise)
        if count is None
        else scattered(points, labels, centroids, count)
    )
    return shrunk(points[rows], centroids[labels[rows]], shrink), labels[rows]


def _ids(
    sample: Floats, weights: Floats, labels: Ints, previous: PointModel | None, next_id: int
) -> tuple[list[int], int]:
    """An id for each label, and the next free one. The largest overlaps are matched first; new ids go by size."""
    inherited: dict[int, int] = {}
    if previous is not None:
        before = previous.apply(sample)
        known = before >= 0
        pairs, pair = np.unique(np.column_stack([labels, before])[known], axis=0, return_inverse=True)
        for label, id_ in pairs[np.argsort(-np.bincount(pair, weights[known]), kind="stable")].tolist():
            if label not in inherited and id_ not in inherited.values():
                inherited[label] = id_
    for label in np.argsort(-np.bincount(labels, weights), kind="stable").tolist():
        if label not in inherited:
            inherited[label], next_id = next_id, next_id + 1
    return [inherited[label] for label in range(len(inherited))], next_id
