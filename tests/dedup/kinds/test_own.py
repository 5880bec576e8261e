"""Kinds that users add."""

import subprocess
import sys

import polars as pl
import pytest

import tamis
from tamis.dedup.kinds import kinds

PLUGIN = """
import tamis

class Backwards(tamis.Kind):
    name = "backwards"

    def normalise(self, value):
        return min(value, value[::-1])
"""


@pytest.fixture(autouse=True)
def forgotten_afterwards():
    yield
    kinds.cache_clear()


def test_a_kind_recognises_its_column_finds_candidates_and_compares_them():
    @tamis.register_kind
    class Anagram(tamis.Kind):
        name = "anagram"

        @classmethod
        def recognise(cls, column):
            return float(column.name == "letters")

        def keys(self, value):
            yield "".join(sorted(value))

        def compare(self, left, right):
            return float(sorted(left) == sorted(right))

    result = tamis.clean(
        pl.DataFrame({"id": [1, 2, 3], "letters": ["listened", "enlisted", "listener"]}), stages=["dedup"]
    )
    assert result.learned["dedup"]["fields"]["letters"]["kind"] == "anagram"
    assert result.records["_entity"].to_list() == ["e0-0", "e0-0", "e0-2"]


def test_a_kind_comes_through_an_entry_point(desk):
    desk.write("plugin.py", PLUGIN)
    desk.write("plugin-1.dist-info/METADATA", "Name: plugin\nVersion: 1\n")
    desk.write("plugin-1.dist-info/entry_points.txt", "[tamis.kinds]\nbackwards = plugin:Backwards\n")
    desk.write("tamis.toml", '[dedup.fields.word]\nkind = "backwards"')
    desk.write("in.csv", "id,word\n1,stressed\n2,desserts\n3,kettle\n")
    subprocess.run(
        [sys.executable, "-m", "tamis", "clean", "in.csv", "-o", "out", "--config", "tamis.toml"], check=True
    )
    assert list(desk.column("out/records.csv", "_verdict").values()) == ["unique", "duplicate", "unique"]
    assert "fields.word.kind: expected one of" in desk.refusal(
        "clean", "in.csv", "-o", "x", "--config", desk.write("t.toml", '[dedup.fields.word]\nkind = "sideways"')
    )


def test_a_built_in_kind_cannot_be_replaced():
    with pytest.raises(tamis.TamisError, match="built-in"):
        tamis.register_kind(type("Mine", (tamis.Kind,), {"name": "phone"}))
