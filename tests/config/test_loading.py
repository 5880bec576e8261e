import json
import os
import tomllib
from importlib.resources import files

import jsonschema
import pytest

from tamis.config import Config, load, names
from tamis.config.environment import variable
from tamis.errors import TamisError


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("TAMIS_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def toml(tmp_path):
    def write(text):
        (tmp_path / "tamis.toml").write_text(text)
        return tmp_path / "tamis.toml"

    return write


def faults(*arguments, **overrides):
    with pytest.raises(TamisError) as raised:
        load(*arguments, **overrides)
    return str(raised.value)


def test_nothing_needs_to_be_configured():
    assert load() == Config()
    assert [stage for stage in load().stages if load().runs(stage)] == ["values", "dedup"]


def test_options_override_the_environment_which_overrides_the_file(toml, monkeypatch):
    path = toml('id = "file"\nsource = "file"\npartition_by = "file"\n[points]\nfields = ["x"]\nclusters = 2')
    monkeypatch.setenv("TAMIS_ID", "environment")
    monkeypatch.setenv("TAMIS_SOURCE", "environment")
    config = load(path, id="option", source=None, points={"clusters": 3, "fields": None})
    assert (config.id, config.source, config.partition_by) == ("option", "environment", "file")
    assert (config.points.fields, config.points.clusters) == (("x",), 3)


def test_the_environment_reaches_every_type_of_setting(monkeypatch):
    monkeypatch.setenv("TAMIS_STAGES", "values, dedup")
    monkeypatch.setenv("TAMIS_POINTS_FIELDS", '["a,b", "c"]')
    monkeypatch.setenv("TAMIS_ONE_PER_SOURCE", "true")
    monkeypatch.setenv("TAMIS_EPOCH_QUIET_SECONDS", "0.5")
    monkeypatch.setenv("TAMIS_KAFKA_SASL_PASSWORD", "007")
    monkeypatch.setenv("TAMIS_INPUT_RENAME", '{ Mail = "email" }')
    monkeypatch.setenv("TAMIS_ID", "")
    monkeypatch.setenv("TAMIS_SOMETHING_ELSE", "left alone")
    config = load()
    assert (config.stages, config.points.fields) == (("values", "dedup"), ("a,b", "c"))
    assert (config.one_per_source, config.epoch.quiet_seconds, config.id) == (True, 0.5, None)
    assert config.kafka.sasl.password.get_secret_value() == "007"
    assert config.input.rename == {"Mail": "email"}


def test_no_two_settings_share_a_variable():
    variables = [variable(place) for place in names.settings()]
    assert len(set(variables)) == len(variables) > 20


def test_all_faults_come_together_with_place_and_nearest_name(toml, monkeypatch):
    path = toml('stages = ["valuse"]\nclusters = 3\n\n[epoch]\nrecrods = 5\nquiet_seconds = "soon"\n[kafak]\nx = 1')
    monkeypatch.setenv("TAMIS_KAFKA_BROKR", "localhost:9092")
    monkeypatch.setenv("TAMIS_POINTS_CLUSTERS", "0")
    heading, *lines = faults(path).splitlines()
    assert heading == "The configuration has 7 faults:"
    for where, what in [
        ("line 1: stages[0]", 'Did you mean "values"?'),
        ("line 2: clusters", '"points.clusters"?'),
        ("line 5: epoch.recrods", 'Did you mean "records"?'),
        ("line 6: epoch.quiet_seconds", "expected a valid number"),
        ("line 7: kafak", 'Did you mean "kafka"?'),
        ("TAMIS_KAFKA_BROKR", 'Did you mean "TAMIS_KAFKA_BROKER"?'),
        ("TAMIS_POINTS_CLUSTERS", "greater than or equal to 1"),
    ]:
        assert any(where in line and what in line for line in lines), where


def test_a_fault_never_quotes_a_value(toml):
    assert "hunter2" not in faults(toml('[kafka]\nsasl.pasword = "hunter2"\nsasl.password = ["hunter2"]'))


@pytest.mark.parametrize("text", ["points = 3", "[points]\nfields = 'x'", "id = ", "a = " + "[" * 5000])
def test_a_misshapen_file_is_named(toml, text):
    assert "tamis.toml" in faults(toml(text), points={"clusters": 2})


def test_a_missing_file_is_named(tmp_path):
    assert "absent.toml: No such file" in faults(tmp_path / "absent.toml")


def test_the_published_schema_is_that_of_the_settings():
    published = json.loads((files("tamis.schemas") / "config.json").read_text("utf-8"))
    assert published == names.schema(), "Run: python -m tamis.config.names > schemas/config.json"
    jsonschema.validate(tomllib.loads('stages = ["dedup"]\n[epoch]\nrecords = 5'), published)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"epoch": {"recrods": 5}}, published)
