import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.files.inputs.repeats import Repeats, digests


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.text("abc", max_size=3), max_size=12), max_size=4))
def test_the_superseded_rows_are_those_whose_key_comes_again(batches):
    keys = [key for batch in batches for key in batch]
    series = [pl.Series(batch, dtype=pl.String) for batch in batches]
    with Repeats() as repeats:
        for batch in series:
            repeats.add(digests(batch))
        assert repeats.superseded(series).tolist() == [row for row, key in enumerate(keys) if key in keys[row + 1 :]]
