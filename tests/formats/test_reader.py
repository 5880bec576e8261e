import gzip
import io
import json
import sys
from typing import get_args

import pytest

from tamis.errors import TamisError
from tamis.formats import Format, InputSettings, chunks, read, source

TABLE = "zip,long,formula\n007,12345678901234567890123,=1+1\n010,1.10,\n"
ROWS = [("007", "12345678901234567890123", "=1+1"), ("010", "1.10", None)]


@pytest.fixture(params=get_args(Format))
def saved(request, load, save):
    loaded = load(TABLE)
    return save(loaded, layout=loaded.reader.layout.as_format(request.param))


def test_leading_zeros_and_long_numbers_survive_every_format(load, saved):
    loaded = load(None, saved.name)
    assert (loaded.rows, loaded.reader.layout.suffix) == (ROWS, saved.suffix)


def test_every_format_is_read_gzipped(load, saved):
    zipped = load(gzip.compress(saved.read_bytes()), saved.name.upper() + ".GZ")
    assert (zipped.rows, zipped.reader.layout.suffix) == (ROWS, saved.suffix)
    assert zipped.reader.digest == read(saved).digest


def test_every_format_is_read_from_standard_input_more_than_once(saved, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(saved.read_bytes())))
    reader = read("-")
    assert [row for _ in range(2) for chunk in reader for row in chunk.fields.rows()] == ROWS * 2


def test_an_empty_file_of_every_format_has_no_records(load, saved):
    assert load(b"", saved.name).rows == []


@pytest.mark.parametrize("format", get_args(Format))
def test_chunks_are_bounded(load, save, monkeypatch, format):
    loaded = load("a,b\n" + "".join(f"{n},x\n" for n in range(300)))
    path = save(loaded, layout=loaded.reader.layout.as_format(format))
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 500)
    monkeypatch.setattr(source, "CHUNK_CHARACTERS", 400)
    parts = list(read(path))
    assert max(chunk.fields.height for chunk in parts) <= 100
    assert [row for chunk in parts for row in chunk.fields.rows()] == loaded.rows


def test_gzip_that_expands_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(source, "FREE_EXPANSION_BYTES", 1_000_000)
    with pytest.raises(TamisError, match="expands more than the limit of 200 times"):
        load(gzip.compress(b"\n" * 2_000_000), "input.csv.gz")


@pytest.mark.parametrize(
    ("name", "start"), [("a.csv", ""), ("a.jsonl", '{"a":"'), ("a.json", '[{"a":"'), ("a.xml", "<r><p>")]
)
def test_a_record_past_the_limit_is_refused(load, name, start):
    with pytest.raises(TamisError, match="limit of 16,000,000 characters"):
        load(start + "x" * 21_000_000, name)


def test_a_file_that_cannot_be_read_is_named(load, tmp_path):
    with pytest.raises(TamisError, match=r"absent\.csv: cannot be read: No such file"):
        load(None, "absent.csv")
    with pytest.raises(TamisError, match="cannot be read"):
        read(tmp_path)
    with pytest.raises(TamisError, match="damaged or cut short"):
        load(gzip.compress(TABLE.encode())[:-10], "input.csv.gz")


def test_columns_line_up_with_those_of_an_earlier_input(load):
    loaded = load("First Name,ID,_id,Town\nAnn,1,2,Oslo\n", known=["id", "first_name", "city"], rename={"town": "city"})
    assert loaded.columns == ["first_name", "id", "_id", "city"]


def test_columns_that_differ_only_in_case_stay_apart(load):
    assert load("ID,id\n1,2\n", known=["id"]).columns == ["ID", "id"]


def test_two_columns_are_not_given_one_name(load):
    with pytest.raises(TamisError, match="'city' and 'town' would both be called 'city'"):
        load("city,town\na,b\n", rename={"town": "city"})


def test_each_file_can_have_its_own_settings(load):
    settings = {"rename": {"nom": "name"}, "files": {"fr-*.csv": {"encoding": "cp1252", "rename": {"ville": "city"}}}}
    loaded = load("nom,ville\nZoé,Pau\n".encode("cp1252"), "fr-1.csv", **settings)
    assert (loaded.columns, loaded.rows) == (["name", "city"], [("Zoé", "Pau")])
    assert load("nom,ville\n", "other.csv", **settings).columns == ["name", "ville"]


def test_a_renamed_nested_field_moves_in_its_document(load, save):
    loaded = load('{"n": 1, "address": {"town": "Oslo"}}\n', "input.jsonl", rename={"address.town": "city"})
    assert json.loads(save(loaded).read_text()) == {"n": 1, "city": "Oslo"}


def test_a_merged_layout_keeps_only_the_types_that_the_inputs_agree_on(load):
    numbers = load('{"zip": 1, "n": 2}\n', "input.jsonl").reader.layout
    merged = numbers.merged(load("city,zip\nOslo,0150\n").reader.layout)
    assert merged.columns == ("zip", "n", "city")
    assert [merged.shape(column).literal for column in merged.columns] == [False, True, False]


@pytest.mark.parametrize("settings", [{"encoding": "klingon"}, {"encoding": "hex"}, {"delimiter": "::"}])
def test_unusable_settings_are_refused(settings):
    with pytest.raises(ValueError, match="expected"):
        InputSettings(**settings)


@pytest.mark.parametrize(
    ("name", "text"), [("a.json", '{"people": []}'), ("a.xml", "<all><people><n>1</n></people></all>")]
)
def test_misspelled_records_are_refused_with_the_nearest_name(load, name, text):
    with pytest.raises(TamisError, match='Did you mean "people"'):
        load(text, name, records="poeple")
