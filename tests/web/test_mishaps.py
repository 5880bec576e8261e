"""Two reviewers, a slow hand and a poor line: the page records only what was said."""

from playwright.sync_api import expect

from tamis.files.review.backend import FolderBackend
from tests.web.harness import TOKEN, Client, people, serving, table, visiting
from tests.web.reviewing import asked, logged, pair_in_view, press


def spell(page, proposal, who):
    decision = {"kind": "value", "field": "plan", "value": "Premuim", "proposal": proposal, "decision": "yes"}
    Client(page.url)("/api/decisions", {"who": who, "decisions": [decision]})


def test_a_spelling_that_is_being_typed_outlasts_another_answer(spelling, tmp_path):
    press(spelling, "t")
    spelling.keyboard.type("Plu")
    spell(spelling, "Premium", "Ben")
    expect(spelling.get_by_text("What you send will stand.")).to_be_visible()
    spelling.keyboard.type("s desk\n")
    expect(spelling.get_by_text("1 answered")).to_be_visible()
    assert logged(tmp_path / "out", "proposal", "decision", "who")[-1] == ("Plus desk", "yes", "Ana")


def test_an_answer_that_is_said_to_stand_is_the_one_in_the_output(spelling, tmp_path):
    asked(spelling)
    spelling.route("**/api/next", lambda route: route.abort())
    spell(spelling, "Plus", "Ben")
    press(spelling, "d")
    expect(spelling.get_by_text("Your answer stands")).to_be_visible()
    Client(spelling.url)("/api/apply", {})
    assert {row["id"]: row["plan"] for row in table(tmp_path / "out" / "records.csv")}["p250"] == "Premuim"


def test_a_skipped_question_that_another_has_taken_does_not_come_back_with_undo(page, server):
    skipped = asked(page)
    press(page, "k")
    assert server("/api/next", {"page": "another", "showing": skipped})["review"]["id"] == skipped
    assert press(page, "u") != skipped
    expect(page.get_by_text("Another reviewer has that question now.")).to_be_visible()


def test_after_a_sleep_a_key_does_not_answer_what_another_has_settled(page, server, out):
    question, pair = asked(page), pair_in_view(page)
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true });
        const now = Date.now;
        Date.now = () => now() + 18_000;
    }""")
    server.decide(*pair, "yes", who="Ben")
    assert press(page, "d") != question
    assert logged(out, "who") == [("Ben",)]


def test_a_double_tap_answers_one_question(page, out):
    asked(page)
    page.evaluate("""async () => {
        const tap = () => document.querySelector(".actions button").click();
        tap();
        await new Promise((resolve) => setTimeout(resolve, 200));
        tap();
    }""")
    asked(page)
    assert logged(out, "decision") == [("yes",)]


def test_a_double_click_takes_a_record_out_once(page, server):
    page.goto(f"{server.url}#entities/{server.entity_of('p200')}")
    page.get_by_role("button", name="Take out copy1").dblclick()
    page.wait_for_selector("main [aria-busy=false]")
    page.keyboard.press("u")
    expect(page.locator(".members tbody th")).to_have_text(["p200", "copy1", "copy2"])
    expect(page.locator(".banner")).to_be_hidden()


def test_an_answer_whose_reply_is_cut_is_saved_once_and_not_called_lost(page, out):
    def cut(route):
        route.fetch()
        route.abort()

    question = asked(page)
    page.route("**/api/decisions", cut, times=1)
    assert press(page, "s") != question
    assert logged(out, "review") == [(question,)]
    assert "Not saved" not in page.inner_text("#notice")


def test_signing_out_or_a_refused_token_leaves_no_record_on_the_screen(browser, out):
    with serving(FolderBackend(out), token=TOKEN) as server, visiting(browser, f"{server.url}") as page:
        for leave in (page.locator("#sign-out").click, lambda: page.evaluate("sessionStorage.token = 'revoked'")):
            expect(page.get_by_text("Enter the access token")).to_be_visible()
            page.keyboard.type(f"{TOKEN}\n")
            page.get_by_role("link", name="Entities").click()
            expect(page.locator(".results")).to_contain_text(people()[200]["last_name"])
            with page.expect_navigation():
                leave()
            expect(page.get_by_text("Enter the access token")).to_be_visible()
            assert people()[200]["last_name"] not in page.content()


def test_a_broken_address_says_so(page, server):
    page.goto(f"{server.url}#entities/%E0")
    expect(page.get_by_text("No such entity")).to_be_visible()
