"""Entities through updates, deletes and decisions."""

import random

import numpy as np
import polars as pl
import pytest

from tamis import generate
from tests.dedup.tables import Engine, entities, letters, questions, resolved, table

HEADER = "name | email | street\n"
ODILE = "Odile Varnum | odile@example.org | 9 Tannery Road\n"
BRAM = "Bram Oakhurst | bram@example.net | 310 Ferry Lane\n"


def test_the_older_id_survives_a_merge_and_an_undo_parts_them_again():
    engine = resolved(table(HEADER + ODILE + BRAM + BRAM))
    engine.decide(0, 2, True)
    engine.resolve()
    assert entities(engine, range(3)) == [0, 0, 0]
    engine.decide(0, 2, None)
    engine.resolve()
    assert letters(entities(engine, range(3))) == "abb"


def test_the_larger_part_keeps_the_id_when_the_oldest_member_is_taken_out():
    engine = resolved(table(HEADER + ODILE * 3))
    engine.decide(0, 1, False)
    engine.decide(0, 2, False)
    engine.resolve()
    assert entities(engine, range(3)) == [1, 0, 0]
    assert not questions(engine, range(3))


def test_an_update_keeps_its_decisions_and_leaves_an_entity_that_it_no_longer_fits():
    engine = resolved(table(HEADER + ODILE * 2 + BRAM))
    engine.decide(1, 2, False)
    engine.add(table(HEADER + BRAM), replaces=np.array([1]))
    engine.resolve()
    assert letters(entities(engine, range(3))) == "abc"


def test_deleting_the_record_that_held_two_together_parts_them():
    engine = resolved(table(HEADER + ODILE + "Ilse Brandvold | ilse@example.com | 2 Kiln Way\n" + BRAM))
    engine.decide(0, 1, True)
    engine.decide(1, 2, True)
    engine.resolve()
    assert letters(entities(engine, range(3))) == "aaa"
    engine.delete(np.array([1]))
    assert set(engine.resolve().rows) == {0, 2}
    assert letters(entities(engine, [0, 2])) == "ab"


def test_partitions_never_meet():
    engine = Engine()
    engine.add(table(HEADER + ODILE * 3), partitions=pl.Series(["uk", "fr", "uk"]))
    engine.resolve()
    assert letters(entities(engine, range(3))) == "aba"
    assert engine.check(table(HEADER + ODILE), partition="de") == ("unique", [])


def test_a_check_explains_its_matches_and_stores_nothing():
    engine = resolved(table(HEADER + ODILE + BRAM))
    verdict, [(row, explanation)] = engine.check(table(HEADER + "Odile Varnun | odile@example.org |"))
    assert (verdict, row) == ("duplicate", 0)
    assert explanation.why == "email equal; name nearly equal"
    assert engine.add(table(HEADER + BRAM)).tolist() == [2]


def test_fields_may_come_and_go():
    engine = resolved(table("name | email\nOdile Varnum | odile@example.org"))
    engine.add(table("phone | email | name\n415-555-0172 | odile@example.org | Varnum, Odile"))
    engine.add(table("id\n7").drop("id"))
    engine.resolve()
    assert letters(entities(engine, range(3))) == "aab"


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_answers_bind_and_every_change_is_reported(seed):
    rng, pool = random.Random(seed), generate.records(60, duplicates=0.6, seed=seed).drop("id", "entity")
    engine, known, answers = Engine(), {}, {}
    for _ in range(80):
        live, record = list(known), pool.slice(rng.randrange(60), 1)
        action = rng.choice(["add", "add", "add", "update", "delete", "decide"]) if len(live) > 3 else "add"
        old = rng.choice(live) if action in ("update", "delete") else -1
        known.pop(old, None)
        if action == "decide":
            unanswered = [row for row in live if not any(row in pair for pair in answers)]
            if len(pair := rng.sample(unanswered, min(2, len(unanswered)))) == 2:
                answers[tuple(pair)] = rng.random() < 0.5
                engine.decide(*pair, answers[tuple(pair)])
        elif action == "delete":
            engine.delete(np.array([old]))
            answers = {pair: same for pair, same in answers.items() if old not in pair}
        else:
            engine.add(record, replaces=np.array([old]))
        changed = engine.resolve().rows
        known |= dict(zip(changed.tolist(), engine.assignments(changed).rows(named=True), strict=True))

        assert list(known.values()) == engine.assignments(np.array(list(known))).rows(named=True)
        assert all((known[a]["entity"] == known[b]["entity"]) == same for (a, b), same in answers.items())
        for standing in known.values():
            assert standing["match"] < 0 or known[standing["match"]]["entity"] == standing["entity"]
            assert standing["verdict"] != "review" or known[standing["candidate"]]["entity"] != standing["entity"]
        parted = {frozenset(known[row]["entity"] for row in pair) for pair, same in answers.items() if not same}
        asking = [standing for standing in known.values() if standing["candidate"] >= 0]
        assert not parted & {frozenset((one["entity"], known[one["candidate"]]["entity"])) for one in asking}
        firsts = [standing["entity"] for standing in known.values() if standing["verdict"] != "duplicate"]
        assert sorted(firsts) == sorted({standing["entity"] for standing in known.values()})
