import numpy as np
import polars as pl
import pytest
from scipy.spatial import KDTree

from tamis import generate
from tamis.errors import TamisError


def test_the_papers_clusters_lie_in_the_field_and_further_apart_than_its_merge_distance():
    frame = pl.concat(generate.points(20_000))
    places, cluster = frame.select("x", "y").to_numpy(), frame["cluster"].to_numpy()
    assert len(set(cluster)) == 80
    assert places.min() >= 0 and places.max() <= 500
    for one in range(80):
        assert KDTree(places[cluster == one]).query(places[cluster != one], distance_upper_bound=21)[0].min() > 20


@pytest.mark.parametrize(("dimensions", "clusters"), [(1, 5), (3, 1), (16, 10), (256, 3)])
def test_points_have_the_size_and_dimensions_asked_for(dimensions, clusters):
    frame = pl.concat(generate.points(2_500, dimensions, clusters, field=0.01))
    assert frame.shape == (2_500, dimensions + 1)
    assert frame["cluster"].n_unique() == clusters
    assert np.all(frame.drop("cluster").to_numpy() <= 0.01)


def test_the_seed_decides_the_data():
    assert generate.records(300, seed=1).equals(generate.records(300, seed=1))
    assert not generate.records(300, seed=1).equals(generate.records(300, seed=2))
    assert next(generate.points(300, seed=1)).equals(next(generate.points(300, seed=1)))
    assert not next(generate.points(300, seed=1)).equals(next(generate.points(300, seed=2)))


def test_customers_have_households_and_repeats_that_differ():
    frame = generate.records(5_000, duplicates=0.2)
    assert frame["id"].n_unique() == 5_000
    assert frame["entity"].n_unique() == 4_000
    assert frame.drop("id").n_unique() > 4_800
    homes = frame.group_by("street", "city", "last_name").agg(pl.col("entity").n_unique())
    assert (homes["entity"] > 1).sum() > 400


@pytest.mark.parametrize(("rows", "duplicates"), [(1, 0.0), (1, 0.9), (2, 0.5), (10, 0.0)])
def test_tiny_tables_can_be_generated(rows, duplicates):
    assert generate.records(rows, duplicates).height == rows


@pytest.mark.parametrize(
    "call",
    [
        lambda: generate.records(0),
        lambda: generate.records(10, duplicates=1),
        lambda: generate.records(10, seed=-1),
        lambda: generate.points(0),
        lambda: generate.points(10, dimensions=0),
        lambda: generate.points(10, clusters=0),
        lambda: generate.points(10, field=float("nan")),
    ],
)
def test_impossible_requests_are_refused_at_once(call):
    with pytest.raises(TamisError):
        call()
