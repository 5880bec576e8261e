"""`tamis serve` with the production stages, from an ordinary client's records to the public topics."""

import json
import random
from importlib.resources import files

import jsonschema
import polars as pl

from tamis import generate
from tests.services import judging
from tests.services.harness import until

TOKEN = "correct-horse-battery-staple"


def customers(count, seed=0):
    rows = generate.records(count, seed=seed).to_dicts()
    truth = {row["id"]: row.pop("entity") for row in rows}
    return [(row["id"], row) for row in rows], truth


def assert_fit_their_schema(role, values):
    validator = jsonschema.Draft202012Validator(json.loads(files("tamis.schemas").joinpath(f"{role}.json").read_text()))
    assert values, f"nothing on {role}"
    for value in random.Random(0).sample(values, min(len(values), 200)):
        validator.validate(value)


def test_records_come_out_deduplicated_and_unreadable_messages_as_dead_letters(stream):
    worker = stream.serve().wait_ready()
    records, truth = customers(5000)
    unreadable = {
        "not JSON": b'{"name": "Ottoline',
        "not an object": b'["Ottoline"]',
        "not text": b"\xff\xfeOttoline",
        "too large": json.dumps({"name": "Ottoline" * 100_000}).encode(),
        "too deep": b'{"a":' * 5000 + b'"Ottoline"' + b"}" * 5000,
    }
    stream.publish([*records[:2500], *unreadable.items(), *records[2500:]])
    stream.publish([("not a decision", {"kind": "Ottoline"})], topic="decisions")
    stream.settle()

    clean = stream.topic("clean").latest()
    assert {key: judging.as_published(message) for key, message in clean.items()} == dict(records)
    assert judging.pair_f1({key: message["entity"] for key, message in clean.items()}, truth) >= 0.85
    judging.assert_revisions_count_up(stream.topic("clean").history())
    judging.assert_entities_agree(clean, stream.topic("entities").latest())
    dead = {message.key().decode(): message for message in stream.topic("dead-letter").messages()}
    assert {key: dead[key].value() for key in dead if key != "not a decision"} == unreadable

    review = next(each for each in stream.topic("review").latest().values() if each["kind"] == "duplicate")
    pair = {"record": review["record"], "candidate": review["candidate"]}
    stream.publish([(None, {"kind": "duplicate", "decision": "yes", **pair})], topic="decisions")
    until(lambda: review["id"] not in stream.topic("review").latest(), "the decision to settle its review")
    until(lambda: len({stream.topic("clean").latest()[key]["entity"] for key in pair.values()}) == 1, "the merge")

    for role in ("clean", "entities", "duplicates", "review", "models"):
        assert_fit_their_schema(role, [value for _, value in stream.topic(role).history()])
    headers = [{name: value.decode() for name, value in message.headers()} for message in dead.values()]
    assert_fit_their_schema("dead-letter", headers)

    assert worker.get("/livez") == "live\n"
    until(lambda: worker.metric("tamis_decisions_total", decision="yes") == 1, "the decision to be counted")
    assert worker.metric("tamis_records_total", action="mapped") == worker.metric("tamis_stored_records") == 5000
    assert worker.metric("tamis_verdicts_total") == worker.metric("tamis_score_count") == 5000
    assert worker.metric("tamis_dead_letters_total") == len(dead) == 6
    assert worker.metric("tamis_failures_total") == 0
    said = worker.log + worker.get("/metrics") + json.dumps(headers)
    assert not [text for text in ("Ottoline", "@example", records[0][1]["last_name"]) if text in said]
    worker.stop()


def test_two_mappers_correct_values_and_cluster_points_as_well_as_a_file_run(stream, tmp_path):
    dice, size, waves = random.Random(0), 6000, 4
    cities = ["Marseille", "Toulouse", "Bordeaux", "Strasbourg", "Montpellier", "Grenoble", "Perpignan", "Besançon"]

    def mistyped(word):
        at = dice.randrange(1, len(word) - 1)
        return word[:at] + dice.choice(["", word[at] * 2]) + word[at + 1 :] if dice.random() < 0.05 else word

    right = {f"r{number}": dice.choice(cities) for number in range(size)}
    table = pl.concat(generate.points(size, clusters=6)).with_columns(
        id=pl.Series(list(right)), city=pl.Series(map(mistyped, right.values()))
    )
    written, clusters = dict(table["id", "city"].rows()), dict(table["id", "cluster"].rows())

    def quality(cities, labels):
        changed = {key for key in right if cities[key] != written[key]}
        wrong = {key for key in right if written[key] != right[key]}
        mended = sum(cities[key] == right[key] for key in changed)
        return 2 * mended / (len(changed) + len(wrong)), judging.adjusted_rand(labels, clusters)

    options, records = ["--point", "x,y", "--clusters", 6], table.drop("cluster")
    mappers = [
        stream.serve("mapper", "reducer", "dedup", options=[*options, "--partitions", 2]),
        stream.serve("mapper", options=[*options, "--partitions", 2]),
    ]
    until(lambda: all(each.ready and each.metric("tamis_ready", stage="mapper") == 1 for each in mappers), "both")
    for epoch, wave in enumerate(records.iter_slices(size // waves), start=1):
        stream.publish((row["id"], row) for row in wave.to_dicts())
        until(lambda epoch=epoch: mappers[1].metric("tamis_model_epoch") >= epoch, "an epoch")
    stream.settle()
    assert all(each.metric("tamis_records_total", action="mapped") > size / 3 for each in mappers)

    records.write_csv(tmp_path / "in.csv")
    stream.run("clean", tmp_path / "in.csv", "-o", tmp_path / "out", "--stages", "values,points", *options)
    from_file, clean = pl.read_csv(tmp_path / "out" / "records.csv"), stream.topic("clean").latest()
    expected = quality(dict(from_file["id", "city"].rows()), dict(from_file["id", "_cluster"].rows()))
    found = quality(*({key: pick(clean[key]) for key in clean} for pick in (_city, _cluster)))
    assert min(expected) > 0.9
    assert all(streamed >= filed - 0.03 for streamed, filed in zip(found, expected, strict=True))
    models = stream.topic("models").latest()
    assert all(city in json.dumps(models["values/0"], ensure_ascii=False) for city in cities)
    assert [bool(cluster["representatives"]) for cluster in models["points/0"]["content"]["clusters"]] == [True] * 6


def _city(message):
    return message["fields"]["city"]


def _cluster(message):
    return message["cluster"]


def test_the_review_service_finds_shards_in_other_workers_and_only_the_token_opens_them(stream):
    env = {"TAMIS_PARTITION_BY": "tenant", "TAMIS_KAFKA_PARTITIONS": "2", "TAMIS_REVIEW_TOKEN": TOKEN}
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    front, first = stream.serve("mapper", "review", env=env), stream.serve("dedup", env=env)
    stream.publish((f"r{number}", {"tenant": f"t{number}", "name": "Ada"}) for number in range(8))
    keys = [f"t{number}:r{number}" for number in range(8)]

    def all_are_found():
        return all(front.request(f"/records/{key}", headers=bearer)[0] == 200 for key in keys)

    until(all_are_found, "look-ups to reach the shards")
    assert front.request("/records/t1:nobody", headers=bearer)[0] == 404
    assert first.request("/shards/0/overview", {})[0] == 401
    assert first.request("/shards/7/overview", {}, bearer)[0] == 404
    assert first.request("/shards/0/record", b"{oops", bearer)[0] == 400
    assert front.request("/shards/0/overview", {}, bearer)[0] == 503
    first.stop()
    assert front.request(f"/records/{keys[0]}", headers=bearer)[0] == 503
    stream.serve("dedup", env=env)
    until(all_are_found, "look-ups to follow the shards to their new worker")

    assert "partition_by" in stream.serve("dedup").refusal()
    assert "--partitions" in stream.serve("dedup", env=env | {"TAMIS_KAFKA_PARTITIONS": "3"}).refusal()
    assert "id = unset" in stream.serve("mapper", options=["--id", "name"], env=env).refusal()


def test_without_a_token_shards_answer_no_other_site_and_no_other_address(stream):
    assert "TAMIS_REVIEW_TOKEN" in stream.serve("dedup", options=["--host", "0.0.0.0"]).refusal()
    worker = stream.serve("dedup").wait_ready()
    assert worker.request("/shards/0/overview", {})[0] == 200
    assert worker.request("/shards/0/overview", {}, {"Origin": "https://elsewhere.example"})[0] == 403
    assert worker.request("/shards/0/overview", {}, {"Host": "elsewhere.example"})[0] == 403


def test_an_entity_too_large_for_a_message_is_published_abridged(stream):
    worker = stream.serve("mapper", "dedup", options=["--stages", "dedup"]).wait_ready()
    keys = [f"r{number}" for number in range(6)]
    answers = [{"kind": "duplicate", "record": keys[0], "candidate": key, "decision": "yes"} for key in keys[1:]]
    stream.publish([(None, answer) for answer in answers], topic="decisions")
    stream.publish((key, {"name": "Ada King", f"notes of {key}": "x" * 400_000}) for key in keys)

    def whole():
        return [entity for entity in stream.topic("entities").latest().values() if entity.get("member_count") == 6]

    assert until(lambda: worker.ready and whole(), "one entity of all six")[0]["abridged"]
    assert worker.metric("tamis_failures_total") == 0
