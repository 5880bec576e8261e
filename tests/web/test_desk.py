import random

from tamis.web.desk import LOAN_SECONDS, SETTLING_SECONDS, Answer, Desk

OPEN = {"low": 0.1, "high": 0.9, "middle": 0.5}
ANSWER = Answer("Ana", [])


def test_reviews_come_as_a_full_sort_would_give_them():
    chance = random.Random(0)
    priorities = {f"r{n}": chance.randrange(20) for n in range(200)}
    desk, skipped, seen = Desk(), [], []
    while review := desk.lend(priorities, page="one", now=0, skipped=skipped):
        seen.append(review)
        skipped.append(review) if chance.random() < 0.3 else desk.answered(review, ANSWER, now=0)
    assert seen == sorted(priorities, key=lambda review: -priorities[review])
    assert desk.backlog(priorities) == len(skipped)


def test_a_page_keeps_its_question_when_a_better_one_arrives_and_loses_it_when_it_is_settled():
    desk = Desk()
    assert desk.lend(OPEN, page="one", now=0, showing="low") == "low"
    assert desk.lend({"high": 0.9}, page="one", now=0, showing="low") == "high"


def test_the_question_of_a_closed_page_goes_to_another():
    desk = Desk()
    desk.lend(OPEN, page="closed", now=0)
    assert desk.lend(OPEN, page="open", now=1) == "middle"
    assert desk.lend(OPEN, page="open", now=LOAN_SECONDS + 1) == "high"


def test_an_answered_review_stays_hidden_however_long_the_stream_takes_to_settle_it():
    desk = Desk()
    desk.answered("high", ANSWER, now=0)
    assert desk.lend(OPEN, page="one", now=86_400) == "middle"


def test_a_review_that_was_settled_and_is_asked_again_is_shown_again():
    desk = Desk()
    desk.answered("high", ANSWER, now=0)
    assert desk.lend({}, page="one", now=SETTLING_SECONDS) is None
    assert desk.lend(OPEN, page="one", now=SETTLING_SECONDS) == "high"
