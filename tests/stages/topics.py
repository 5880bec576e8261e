"""What must hold of the public topics, checked from their messages alone, and invented records to feed them."""

import json
from collections import defaultdict
from functools import cache
from importlib.resources import files

import orjson
from jsonschema import Draft202012Validator

from tamis.generate import records
from tamis.stages.protocol import Topic
from tamis.wire import MAX_MESSAGE

PUBLIC = (Topic.CLEAN, Topic.ENTITIES, Topic.DUPLICATES, Topic.REVIEW, Topic.MODELS, Topic.GOLDEN, Topic.MEMBERS)

INES = {"name": "Ines Calloway", "street": "12 Weir Road", "email": "ines@calloway.example", "phone": "0161 496 0123"}
INES_AGAIN = INES | {"name": "Calloway, Ines", "street": "12 Weir Rd"}
OTTO = {"name": "Otto Brandvold", "street": "7 Kiln Lane", "email": "otto@brandvold.example", "phone": "0113 496 0877"}
PILAR = {"name": "Pilar Echave", "street": "90 Tarn Way", "email": "pilar@echave.example", "phone": "0117 496 0452"}


@cache
def people(count, duplicates=0.3):
    return records(count, duplicates, seed=1).drop("id", "entity").to_dicts()


def pair(record, candidate, decision, **more):
    return {"kind": "duplicate", "record": record, "candidate": candidate, "decision": decision} | more


def feed(driver, records):
    """Publish records by message key, and let the stream go quiet."""
    for key, record in records.items():
        driver.publish(record, key)
    driver.run_until_quiet()
    return driver


def entity_of(driver):
    return {key: record["entity"] for key, record in driver.table(Topic.CLEAN).items()}


@cache
def schema(topic):
    return Draft202012Validator(json.loads((files("tamis.schemas") / f"{topic}.json").read_text("utf-8")))


def assert_follows_schemas(driver):
    for topic in PUBLIC:
        for message in driver.topics[topic]:
            schema(topic).validate(orjson.loads(message.value or b"null"))


def assert_kafka_would_take(effects):
    for value in [message.value for message in effects.messages] + list(effects.journal.values()):
        assert len(value or b"") <= MAX_MESSAGE


def assert_revisions_are_gapless(driver):
    latest = defaultdict(int)
    for message in driver.topics[Topic.CLEAN]:
        revision = orjson.loads(message.value)["revision"] if message.value else 0
        assert revision == 0 or revision == latest[message.key] + 1, message.key
        latest[message.key] = revision


def assert_topics_agree(driver):
    clean, entities = driver.table(Topic.CLEAN), driver.table(Topic.ENTITIES)
    members = defaultdict(set)
    for key, record in clean.items():
        members[record["entity"]].add(key)
    live = {id: entity for id, entity in entities.items() if "merged_into" not in entity}
    assert live.keys() == members.keys()
    for id, entity in live.items():
        assert entity["member_count"] == len(members[id])
        assert set(entity["members"]) <= members[id]
        assert len(entity["members"]) == min(len(members[id]), 100)
        if entity["member_count"] == 1:
            assert entity["fields"] == clean[entity["members"][0]]["fields"]
        for field, key in entity["provenance"].items():
            assert key in members[id]
            assert entity["fields"].get(field) == clean[key]["fields"].get(field)
        for field, rivals in entity["conflicts"].items():
            assert all(clean[rival["record"]]["fields"][field] == rival["value"] for rival in rivals)
    assert all(entities[id]["merged_into"] in live for id in entities.keys() - live.keys())

    duplicates = driver.table(Topic.DUPLICATES)
    assert duplicates.keys() == {key for key, record in clean.items() if record["verdict"] == "duplicate"}
    for key, match in duplicates.items():
        assert match["match"] in members[clean[key]["entity"]] - {key}

    reviews = [review for review in driver.table(Topic.REVIEW).values() if review["kind"] == "duplicate"]
    assert len({frozenset((review["record"], review["candidate"])) for review in reviews}) == len(reviews)
    assert {key for key, record in clean.items() if record["verdict"] == "review"} <= {r["record"] for r in reviews}
    for review in reviews:
        is_merged = clean[review["record"]]["entity"] == clean[review["candidate"]]["entity"]
        assert is_merged == review["why"].endswith("merged unless you say no")
        for side in ("record", "candidate"):
            assert review[f"{side}_fields"] == original(clean[review[side]])


def assert_tables_agree(driver):
    """The rows that a sink would hold say what the other topics say."""
    members, golden = (
        [one["payload"] for one in driver.table(topic).values()] for topic in (Topic.MEMBERS, Topic.GOLDEN)
    )
    assert {row["record_key"]: row["entity_id"] for row in members} == entity_of(driver)
    live = {id: entity for id, entity in driver.table(Topic.ENTITIES).items() if "merged_into" not in entity}
    assert {row["entity_id"]: (row["member_count"], row.get("email")) for row in golden} == {
        id: (entity["member_count"], entity["fields"].get("email")) for id, entity in live.items()
    }


def original(record):
    """The text of a flat record as it was published, from its message on the clean topic."""
    fields = record["fields"] | {change["field"]: change["original"] for change in record["changes"]}
    return {name: str(value) for name, value in fields.items() if value is not None}
