import random

from tamis.web.desk import LOAN_SECONDS, Desk

OPEN = {"low": 0.1, "high": 0.9, "middle": 0.5}


def test_reviews_come_as_a_full_sort_would_give_them():
    chance = random.Random(0)
    priorities = {f"r{n}": chance.randrange(20) for n in range(200)}
    desk, waiting, skipped, seen = Desk(), dict(priorities), [], []
    while review := desk.lend(waiting, page="one", now=0, skipped=skipped):
        seen.append(review)
        skipped.append(review) if chance.random() < 0.3 else waiting.pop(review)
    assert seen == sorted(priorities, key=lambda review: -priorities[review])


def test_a_page_keeps_its_question_when_a_better_one_arrives():
    desk = Desk()
    assert desk.keep("low", page="one", now=0)
    assert not desk.keep("low", page="two", now=1)
    assert desk.lend(OPEN, page="two", now=1) == "high"


def test_the_question_of_a_sleeping_page_goes_to_another_and_does_not_come_back():
    desk = Desk()
    desk.lend(OPEN, page="asleep", now=0)
    assert desk.lend(OPEN, page="open", now=1) == "middle"
    assert desk.lend(OPEN, page="open", now=LOAN_SECONDS + 1) == "high"
    assert not desk.keep("high", page="asleep", now=LOAN_SECONDS + 2)
