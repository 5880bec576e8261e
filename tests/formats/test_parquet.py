from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tamis.errors import TamisError

TYPED = pl.DataFrame(
    [
        pl.Series("zip", ["007", ""]),
        pl.Series("^long$", [2**64 - 1, None], pl.UInt64),
        pl.Series("ratio", [0.1 + 0.2, 1e300]),
        pl.Series("small", [0.1, None], pl.Float32),
        pl.Series("price", [Decimal("1.10"), None]),
        pl.Series("ok", [True, None]),
        pl.Series("born", [date(1970, 2, 3), None]),
        pl.Series("seen", [1_600_000_000_123_456_789, 0]).cast(pl.Datetime("ns")),
        pl.Series("local", [datetime(2024, 7, 1, 12), None]).dt.replace_time_zone("Europe/Paris"),
        pl.Series("at", [time(1, 2, 3, 456), None]),
        pl.Series("took", [timedelta(1, 2, 3), None]),
        pl.Series("hash", [b"\xff\x00", None]),
        pl.Series("kind", ["a", "b"], pl.Categorical),
        pl.Series("nothing", [None, None]),
    ]
)
NESTED = TYPED.hstack(
    [
        pl.Series("address", [{"city": "Pariss", "since": date(2020, 1, 2)}, None]),
        pl.Series("orders", [[{"total": Decimal("2.50")}, None], []]),
        pl.Series("pair", [[1, 2], [3, 4]], pl.Array(pl.Int8, 2)),
        pl.Series("labels", [{"x": date(2021, 1, 1)}, None], pl.Map(pl.String, pl.Date)),
        pl.Series("unused", [[], None], pl.List(pl.String)),
    ]
)


@pytest.fixture
def load_frame(load, tmp_path):
    def load_frame(frame, **settings):
        frame.write_parquet(tmp_path / "in[1].parquet")
        return load(None, "in[1].parquet", **settings)

    return load_frame


@pytest.mark.parametrize(
    "frame", [TYPED, NESTED, TYPED.clear(), NESTED.clear(), pl.DataFrame({"x": [float("nan"), float("-inf")]})]
)
def test_every_type_comes_back_as_it_was(load_frame, save, frame):
    assert_frame_equal(pl.read_parquet(save(load_frame(frame))), frame, check_exact=True)


def test_values_are_read_as_plain_text(load_frame):
    row = dict(zip(TYPED.columns, load_frame(TYPED).rows[0], strict=True))
    assert [row[name] for name in ("zip", "^long$", "price", "born")] == [
        "007",
        "18446744073709551615",
        "1.10",
        "1970-02-03",
    ]


def test_a_nested_value_is_corrected_in_place(load_frame, save):
    written = pl.read_parquet(save(load_frame(NESTED), pl.col("address.city").replace("Pariss", "Paris")))
    assert written["address"].to_list() == [{"city": "Paris", "since": date(2020, 1, 2)}, None]


def test_a_column_becomes_text_rather_than_lose_a_value(load_frame, save):
    written = pl.read_parquet(save(load_frame(TYPED), pl.col("born").fill_null("unknown")))
    assert written["born"].to_list() == ["1970-02-03", "unknown"]


def test_a_nested_field_renamed_out_of_its_struct_is_kept(load_frame, save):
    written = pl.read_parquet(save(load_frame(NESTED, rename={"address.city": "address.town"})))
    assert written["address.town"].to_list() == ["Pariss", None]


def test_a_damaged_file_is_refused(load):
    with pytest.raises(TamisError, match="not a Parquet file"):
        load(b"PAR1\x15 and no more", "input.parquet")


def test_a_value_past_the_limit_is_refused(load_frame):
    with pytest.raises(TamisError, match="column 'a', a value is longer"):
        load_frame(pl.DataFrame({"a": ["x" * 1_000_001]}))
