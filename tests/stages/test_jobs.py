"""Look-ups, delete flags and tables on a stream."""

import json

from tamis import generate, nested
from tamis.config import Config
from tamis.stages import Driver, Seed, decode_json
from tamis.stages.protocol import Received, Topic
from tamis.store import REFERENCE
from tests.services.judging import pair_f1
from tests.stages.topics import (
    INES,
    INES_AGAIN,
    OTTO,
    PILAR,
    assert_follows_schemas,
    assert_tables_agree,
    entity_of,
    feed,
)


def with_sources(message):
    return decode_json(message)._replace(source=REFERENCE if message.name == "list" else None)


def list_row(driver, key, record):
    value = record and nested.dumps(record)
    driver.mappers[0].inbox.append(Received(Topic.RECORDS, key.encode(), value, "list"))
    driver.run_until_quiet()


def matches(driver):
    return {key: record["match_id"] for key, record in driver.table(Topic.CLEAN).items()}


def test_a_change_to_the_reference_revises_the_matches():
    driver = Driver(Config(reference="list"), decode=with_sources)
    list_row(driver, "L1", INES)
    feed(driver, {"a": INES_AGAIN, "b": INES, "c": OTTO, "d": OTTO})
    assert matches(driver) == {"a": "L1", "b": "L1", "c": None, "d": None}
    driver.restart(driver.shards[0])
    list_row(driver, "L2", OTTO)
    list_row(driver, "L1", None)
    assert matches(driver) == {"a": None, "b": None, "c": "L2", "d": "L2"}
    assert_follows_schemas(driver)


def test_a_flag_deletes_its_record():
    driver = feed(Driver(Config(deleted="gone")), {"ines": INES | {"gone": False}, "otto": OTTO})
    feed(driver, {"otto": OTTO | {"gone": "TRUE"}, "never stored": PILAR | {"gone": True}})
    assert list(driver.table(Topic.CLEAN)) == ["ines"]


def test_tables_that_are_switched_on_later_get_the_stored_records_too():
    before = feed(Driver(Config()), {"ines": INES, "again": INES_AGAIN, "otto": OTTO})
    after = Driver(Config(kafka={"tables": True}), seed=Seed(before.reducer.journal, [before.shards[0].journal]))
    after.topics = before.topics
    assert_tables_agree(feed(after, {"pilar": PILAR}))


def test_a_points_own_coordinates_do_not_hide_the_duplicates():
    driver = Driver(Config(points={"fields": ["x", "y"]}))
    rows = generate.records(1500, seed=5).with_columns(next(generate.points(1500)).select("x", "y"))
    feed(driver, {row["id"]: row for row in rows.drop("entity").to_dicts()})
    assert pair_f1(entity_of(driver), dict(zip(rows["id"], rows["entity"], strict=True))) > 0.85


def test_a_long_list_is_one_column_and_leaves_room_for_later_fields():
    driver = feed(Driver(Config(kafka={"tables": True})), {"long": {"visits": list(range(900)), "home": {"flat": 2}}})
    feed(driver, {"ines": INES, "again": INES_AGAIN})
    assert entity_of(driver)["ines"] == entity_of(driver)["again"]
    long, ines = (message["payload"] for message in driver.table(Topic.GOLDEN).values())
    assert (json.loads(long["visits"]), long["home_flat"]) == (list(range(900)), "2")
    assert (ines["email"], ines["visits"]) == (INES["email"], None)
