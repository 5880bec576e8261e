"""Turn a merged summary into a model."""

import numpy as np

from tamis.points.model import Cluster, PointModel
from tamis.points.settings import PointSettings
from tamis.points.summary import PointSummary


def reduce(summary: PointSummary, settings: PointSettings, previous: PointModel | None = None) -> PointModel:
    """Cluster the summary's points by Ward's method."""
    from scipy.cluster.hierarchy import fcluster, ward

    points, weights = (column[:1_000] for column in summary.sample())
    if len(points) < 2:
        return PointModel.empty(settings)
    labels = fcluster(ward(points), settings.clusters or 2, "maxclust") - 1
    clusters = []
    for label in range(labels.max() + 1):
        members = points[labels == label]
        reaches = np.full(len(members), members.std(axis=0).max())
        clusters.append(Cluster(label, int(weights[labels == label].sum()), members.mean(axis=0), members, reaches))
    return PointModel(settings.fields, tuple(clusters), len(clusters))
