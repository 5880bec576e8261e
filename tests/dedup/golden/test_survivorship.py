import random

import numpy as np
import polars as pl
import pytest

from tamis.config import Config
from tamis.dedup import DedupSettings
from tamis.dedup.golden.survivorship import golden
from tamis.stages import Driver
from tamis.stages.protocol import Topic

SAYS_NOTHING = (None, "", " ", "N/A", "---", "To-Follow!")
SOURCES = ("crm", "shop")


def naive(rule, members):
    """The golden value and its contradictions, for members given as (value, written, source)."""
    rank = {source: SOURCES.index(source) if source in SOURCES else 2 for _, _, source in members}
    said = [member for member in members if member[0] not in SAYS_NOTHING]
    if not said:
        return members[0][0], set()

    def merit(member):
        value, written, source = member
        length, values = sum(map(str.isalnum, value)), [other[0] for other in said]
        first = {"frequent": 0, "newest": written, "longest": length, "source": -rank[source]}[rule]
        return first, values.count(value), length, -values.index(value)

    best = max(said, key=merit)[0]
    return best, {value for value, _, _ in said if value.lower() != best.lower()}


@pytest.mark.parametrize("seed", range(5))
def test_golden_values_and_conflicts_are_those_of_a_naive_choice(seed):
    draw = random.Random(seed)
    rules = ("frequent", "newest", "longest", "source")
    sizes = np.array([draw.randint(1, 6) for _ in range(60)])
    count = int(sizes.sum())
    spellings = (*SAYS_NOTHING, "Ana", "ANA", "Ane", "Ana Ruiz", "Анна")
    members = pl.DataFrame({rule: draw.choices(spellings, k=count) for rule in rules})
    written, sources = draw.sample(range(count), count), draw.choices((*SOURCES, "web", None), k=count)
    settings = DedupSettings(golden={rule: rule for rule in rules[1:]}, sources=SOURCES)

    made = golden(members, sizes, np.array(written), pl.Series(sources), settings, dict.fromkeys(rules, ("to follow",)))

    for entity, (first, size) in enumerate(zip(made.firsts.tolist(), sizes.tolist(), strict=True)):
        for place, rule in enumerate(rules):
            best, rivals = naive(rule, list(zip(members[rule], written, sources, strict=True))[first : first + size])
            assert made.fields[rule][entity] == best
            assert first <= made.provenance[entity, place] < first + size
            assert {each.value for each in made.conflicts if each[:2] == (entity, rule)} == rivals


def test_a_golden_record_keeps_shapes_and_types_and_its_id_is_the_oldest_members():
    driver = Driver(Config(stages=("dedup",), dedup={"golden": {"age": "newest"}}))
    driver.publish({"id": 1, "name": "Ana Ruiz", "age": 40, "home": {"city": None}})
    driver.publish({"id": 22, "name": "A. Ruiz", "age": 41, "home": {"city": "Vigo", "flat": True}, "tags": ["new"]})
    driver.decide({"kind": "duplicate", "record": "1", "candidate": "22", "decision": "yes"})
    driver.run()
    (entity,) = driver.table(Topic.ENTITIES).values()
    assert entity["fields"] == {
        "id": 1,
        "name": "Ana Ruiz",
        "age": 41,
        "home": {"city": "Vigo", "flat": True},
        "tags": ["new"],
    }
    assert (entity["provenance"]["name"], entity["provenance"]["home.city"]) == ("1", "22")
    assert entity["conflicts"] == {
        "name": [{"value": "A. Ruiz", "count": 1, "record": "22"}],
        "age": [{"value": "40", "count": 1, "record": "1"}],
    }


def test_a_listed_placeholder_loses_however_often_and_however_it_is_written():
    driver = Driver(Config(stages=("dedup",), dedup={"fields": {"phone": {"placeholders": ["0161 555 1234"]}}}))
    for id, phone in enumerate(["(0161) 555-1234", "(0161) 555-1234", "496 0123"]):
        driver.publish({"id": id, "name": "Ana Ruiz", "phone": phone})
        driver.decide({"kind": "duplicate", "record": id, "candidate": id + 1, "decision": "yes"})
    driver.run()
    (entity,) = driver.table(Topic.ENTITIES).values()
    assert (entity["fields"]["phone"], entity["conflicts"]) == ("496 0123", {})
