"""No record stops a stage: neither by its names and values, nor by a bug that it sets off."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.config import Config
from tamis.epochs import Learner
from tamis.ledger import Ledger
from tamis.stages import Driver
from tamis.stages.protocol import Topic
from tamis.stages.shard.sweeps import Sweeps
from tests.stages.topics import INES, INES_AGAIN, OTTO, PILAR, assert_follows_schemas, entity_of, feed, people

AWKWARD = ["^a.*$", "*", "^.*$", "", " ", "a.b", "a.0", "0", "row", "field", "entity", "_entity", "\0", "literal"]
TEXTS = st.sampled_from([*AWKWARD, "Leeds", "Ines Calloway", "1e999", "-", "\u202e", "0000-00-00"]) | st.text(
    max_size=9
)
SCALARS = (
    TEXTS | st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False)
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2), max_leaves=3
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.dictionaries(TEXTS, VALUES, max_size=4), min_size=1, max_size=3))
def test_a_record_with_any_names_and_values_is_answered_or_refused_and_so_are_those_after_it(odd):
    driver = feed(Driver(Config(kafka={"tables": True})), {"ines": INES, "otto": OTTO})
    feed(driver, {f"{copy}{n}": INES | record for n, record in enumerate(odd) for copy in "ab"})
    driver.restart(driver.shards[0])
    feed(driver, {"pilar": PILAR})
    assert len(driver.table(Topic.CLEAN)) + len(driver.dead) == 3 + 2 * len(odd)
    assert not driver.warnings
    assert_follows_schemas(driver)


def run_through_failures(driver):
    """As a worker does: after a failure it restores the stage, and brings the same input again."""
    for _ in range(12):
        with suppress(ZeroDivisionError):
            return driver.run_until_quiet()
        for task in driver.tasks:
            driver.restart(task)
    pytest.fail("The stream is stuck.")


def test_a_record_that_sets_off_a_bug_becomes_a_dead_letter_and_its_batch_goes_on(monkeypatch):
    upsert = Ledger.upsert
    monkeypatch.setattr(Ledger, "upsert", lambda self, new: 1 / 0 if "otto" in new.keys else upsert(self, new))
    driver = Driver(Config())
    for key, record in {"ines": INES, "otto": OTTO, "again": INES_AGAIN}.items():
        driver.publish(record, key)
    run_through_failures(driver)
    assert entity_of(driver) == {"ines": "e0-0", "again": "e0-0"}
    [(letter, cause)] = driver.dead
    assert (letter.key, letter.offset) == (b"otto", 1)
    assert "ZeroDivisionError" in str(cause)


def test_a_rescan_that_keeps_failing_rests_while_records_are_answered(monkeypatch):
    driver = feed(Driver(Config()), {"ines": INES, "otto": OTTO})
    monkeypatch.setattr(Sweeps, "learn", lambda *_: 1 / 0)
    driver.publish(INES_AGAIN, "again")
    run_through_failures(driver)
    assert entity_of(driver)["again"] == entity_of(driver)["ines"]
    assert driver.shards[0].guard.is_upkeep_failing
    assert not driver.dead


def test_an_epoch_that_fails_leaves_the_last_good_model_at_work(monkeypatch):
    driver = feed(Driver(Config()), {str(n): record | {"city": "Manchester"} for n, record in enumerate(people(40))})
    monkeypatch.setattr(Learner, "reduce", lambda _: 1 / 0)
    feed(driver, {"new": OTTO | {"city": "Manchestr"}})
    assert driver.table(Topic.CLEAN)["new"]["fields"]["city"] == "Manchester"
    assert driver.reducer.stage.gauges()["upkeep_failing"]
