import orjson
import pytest

from tamis.config import Config
from tamis.stages import Driver, Mapper
from tamis.stages.protocol import Decoded, Received, Topic
from tests.stages.topics import INES, OTTO, assert_follows_schemas, feed, pair, schema

SECRET = "Calloway"


@pytest.mark.parametrize(
    ("value", "key", "cause"),
    [
        (b'{"name": "Calloway"', "1", "not valid JSON"),
        (b'["Calloway"]', "1", "JSON object"),
        (b"\xff\xfeCalloway", "1", "UTF-8"),
        (b'{"name": "Calloway", "name": null}', "1", "twice"),
        (b"", "1", "not valid JSON"),
        (b'{"a":' * 100 + b'"Calloway"' + b"}" * 100, "1", "deeper"),
        (b"[" * 200_000, "1", "deeper"),
        (orjson.dumps({"name": SECRET * 70_000}), "1", "512 KiB"),
        (orjson.dumps({SECRET * 10_000: list(range(100))}), "1", "512 KiB"),
        (b'{"name": "Calloway"}', "k" * 2_000, "longer than"),
        (b'{"name": "Calloway", "_not_duplicate_of": {"a": 1}}', "1", "record key"),
        (None, None, "no key"),
    ],
    ids=lambda given: given if isinstance(given, str) and len(given) < 20 else "",
)
def test_an_unreadable_message_is_a_dead_letter_that_quotes_nothing_and_harms_no_neighbour(value, key, cause):
    driver = Driver(Config())
    driver.publish(INES, "before")
    driver.publish(value, key)
    driver.publish(OTTO, "after")
    driver.run()
    ((message, error),) = driver.dead
    assert message.value == value
    assert cause in str(error)
    assert SECRET not in str(error)
    assert list(driver.table(Topic.CLEAN)) == ["before", "after"]


def test_an_id_is_the_named_field_else_the_message_key_else_the_id_field_else_the_place():
    driver = Driver(Config())
    driver.publish(INES | {"id": "field"}, "message")
    driver.publish(OTTO | {"id": 7})
    driver.publish({"name": "Pilar Echave"})
    driver.run()
    assert list(driver.table(Topic.CLEAN)) == ["message", "7", "0-2"]

    named = feed(Driver(Config(id="number")), {"message": INES | {"number": "007"}, "other": OTTO})
    assert list(named.table(Topic.CLEAN)) == ["007"]
    assert '"number"' in str(named.dead[0][1])


def test_a_binary_message_key_names_its_record_like_any_other():
    driver = Driver(Config())
    for key, value in [(b"\xfe\x01", b"{}"), (b"\xff\x01", b"{}"), (b"\xfe\x01", None)]:
        driver.mappers[0].inbox.append(Received(Topic.RECORDS, key, value))
    driver.run()
    assert list(driver.table(Topic.CLEAN)) == ["\\xff\x01"]


def test_keys_stay_distinct_when_a_partition_or_source_holds_a_colon():
    driver = Driver(Config(source="system", partition_by="land"), shards=3)
    for land, system in [("a:b", "c"), ("a", "b:c"), ("a", None), (None, "a")]:
        driver.publish(INES | {"land": land, "system": system}, "1")
    driver.run()
    assert set(driver.table(Topic.CLEAN)) == {"a%3Ab:c:1", "a:b%3Ac:1", "a::1", ":a:1"}


def test_a_record_keeps_its_shape_types_and_digits():
    text = b'{"n":"007","price":1.10,"long":123456789012345678901234567890,"far":1e999,"a":{"b":[true,null]},"e":{}}'
    driver = feed(Driver(Config()), {"1": text})
    assert text in driver.topics[Topic.CLEAN][-1].value
    assert text in driver.topics[Topic.ENTITIES][-1].value


def test_without_dedup_the_mapper_writes_clean_and_nothing_is_stored():
    driver = feed(Driver(Config(stages=("values",))), {str(n): {"city": "Marseille"} for n in range(200)})
    feed(driver, {"new": {"city": "MARSEILLE"}, "0": None})
    clean = driver.table(Topic.CLEAN)
    assert clean["new"]["fields"] == {"city": "Marseille"}
    assert (clean["new"]["revision"], clean["new"]["entity"]) == (1, None)
    assert "0" not in clean
    assert not driver.shards[0].journal
    assert_follows_schemas(driver)


def test_models_are_activated_only_when_every_part_of_the_manifests_epoch_is_there():
    driver = feed(Driver(Config(stages=("values",))), {"1": INES})
    feed(driver, {"2": OTTO})
    part, _, newer_part, newer_manifest = (Received(*sent[:3]) for sent in driver.topics[Topic.MODELS])
    mapper = Mapper(driver.config, shards=1)
    mapper.step([part, newer_manifest], now=0)
    assert mapper.gauges()["model_epoch"] == 0
    mapper.step([newer_part], now=0)
    assert mapper.gauges()["model_epoch"] == 2


def test_a_decoders_own_failure_is_not_taken_for_bad_input():
    def decode(message) -> Decoded:
        raise ConnectionError

    with pytest.raises(ConnectionError):
        Mapper(Config(), 1, decode).step([Received(Topic.RECORDS, b"1", b"{}")], now=0)


@pytest.mark.parametrize(
    "decision",
    [
        {},
        pair("a:1", "a:2", "maybe"),
        pair("a:1", None, "yes"),
        pair("a:1", "", "yes"),
        pair("a:1", "a:2", "yes", who=["Calloway"]),
        {"kind": "value", "field": "name", "value": SECRET, "decision": "yes"},
    ],
)
def test_a_decision_that_the_schema_refuses_is_a_dead_letter(decision):
    driver = Driver(Config(partition_by="land"))
    driver.decide(decision)
    driver.run()
    assert not schema(Topic.DECISIONS).is_valid(decision)
    assert SECRET not in str(driver.dead[0][1])


@pytest.mark.parametrize("decision", [b"{", b"null", pair("a:1", "b:1", "yes"), pair("a:1", "a:1", "no")])
def test_a_decision_that_can_never_apply_is_a_dead_letter(decision):
    driver = Driver(Config(partition_by="land"))
    driver.decide(decision)
    driver.run()
    assert len(driver.dead) == 1


def test_a_stray_message_on_an_internal_topic_is_a_dead_letter():
    driver = Driver(Config())
    driver.shards[0].inbox.append(Received(Topic.MAPPED, None, b'{"name": "Calloway"}'))
    driver.reducer.inbox.append(Received(Topic.SUMMARIES, None, b"\xff"))
    feed(driver, {"1": INES})
    assert len(driver.dead) == 2
    assert list(driver.table(Topic.CLEAN)) == ["1"]
