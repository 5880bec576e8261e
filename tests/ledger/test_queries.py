import pytest

from tamis.config import Config
from tamis.errors import TamisError
from tamis.ledger import NotFoundError
from tamis.stages import Driver
from tamis.stages.protocol import Topic
from tests.stages.topics import INES, INES_AGAIN, OTTO, PILAR, entity_of, feed


@pytest.fixture(scope="module")
def driver():
    records = {"1": INES, "2": INES_AGAIN, "3": OTTO, "4": PILAR | {"name": "Пилар Эчаве (a.k.a. P*)"}, "5": PILAR}
    driver = feed(Driver(Config(partition_by="land"), shards=2), {key: records[key] | {"land": "d"} for key in records})
    return feed(driver, {"5": None})


def search(driver, text, **more):
    answers = [task.stage.query("search", {"text": text} | more) for task in driver.shards]
    return [entity["members"] for answer in answers for entity in answer["entities"]]


def test_a_check_gives_the_verdict_the_matches_and_the_reasons_and_stores_nothing(driver):
    answer = driver.query("check", {"record": OTTO | {"land": "d", "street": "7 Kiln Ln"}})
    assert answer["verdict"] == "duplicate"
    (match,) = answer["matches"]
    assert (match["record"], match["entity"]) == ("d:3", entity_of(driver)["d:3"])
    assert {each["field"] for each in match["evidence"]} == OTTO.keys()
    assert driver.query("check", {"record": OTTO | {"land": "a"}})["verdict"] == "unique"
    assert driver.query("check", {"record": {"land": "d", "never seen": "x"}})["matches"] == []
    assert not driver.run()


def test_a_check_suggests_corrections():
    driver = feed(Driver(Config()), {str(n): {"city": "Marseille", "code": str(n)} for n in range(60)})
    (change,) = driver.query("check", {"record": {"city": "MARSEILLE"}})["changes"]
    assert change["corrected"] == "Marseille"


def test_look_ups_say_what_the_topics_say(driver):
    record = driver.query("record", {"key": "d:2"})
    assert record.items() >= driver.table(Topic.CLEAN)["d:2"].items()
    assert record["match"]["match"] == "d:1"
    entity = driver.query("entity", {"id": record["entity"]})
    assert entity.items() >= driver.table(Topic.ENTITIES)[record["entity"]].items()
    assert [member["key"] for member in entity["records"]] == ["d:1", "d:2"]
    assert not driver.query("explain", {"record": "d:1", "candidate": "d:3"})["same_entity"]


def test_search_finds_entities_by_words_in_any_case_and_script_by_key_and_by_id(driver):
    assert search(driver, "WEIR calloway") == [["d:1", "d:2"]]
    assert search(driver, "эчаве (a.k.a. p*)") == [["d:4"]]
    assert search(driver, "d:3") == search(driver, entity_of(driver)["d:3"]) == [["d:3"]]
    assert search(driver, "weir brandvold") == search(driver, ".*") == search(driver, "Pilar Echave 90 Z") == []
    assert search(driver, "", limit=1) == [["d:1", "d:2"]]


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("record", {"key": "d:5"}, NotFoundError),
        ("entity", {"id": "e1-999"}, NotFoundError),
        ("entity", {"id": "e9-0"}, NotFoundError),
        ("entity", {"id": "nonsense"}, NotFoundError),
        ("divine", {}, NotFoundError),
        ("record", {}, TamisError),
        ("check", {"record": [1]}, TamisError),
        ("search", {"limit": "many"}, TamisError),
    ],
)
def test_a_question_that_has_no_answer_gets_a_clear_error(driver, name, arguments, error):
    with pytest.raises(TamisError) as raised:
        driver.query(name, arguments)
    assert raised.type is error
