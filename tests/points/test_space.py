import numpy as np
import polars as pl

import tamis


def heaps(centres, spreads, names):
    points = np.repeat(centres, 300, axis=0) + np.random.default_rng(0).normal(size=(300 * len(centres), 2)) * spreads
    return pl.DataFrame(points, names)


def sizes(frame, **settings):
    result = tamis.clean(frame, {"points": settings}, stages=["points"], point=frame.columns)
    return result.records.filter(pl.col("_cluster") >= 0)["_cluster"].value_counts()["count"].to_list(), result.warnings


def test_a_heap_across_the_date_line_is_one_cluster():
    frame = heaps([[-17, 180], [-17, 170]], 0.5, ["lat", "lon"]).with_columns((pl.col("lon") + 180) % 360 - 180)
    found, _ = sizes(frame)
    assert len(found) == 2 and min(found) > 280


def test_a_coordinate_that_swamps_the_other_is_named_and_can_be_scaled():
    frame = heaps([[25, 50_000], [60, 50_000]], [2, 10_000], ["age", "income"])
    assert any("income" in warning for warning in sizes(frame)[1])
    found, warnings = sizes(frame, scale="spread")
    assert len(found) == 2 and not warnings
