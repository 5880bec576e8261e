"""The views that lead from a file to a trusted result."""

import polars as pl
from playwright.sync_api import expect

import tamis
from tamis.files.review.backend import FolderBackend
from tamis.generate import records
from tests.web.harness import clean, serving, table, visiting
from tests.web.reviewing import logged


def apply(page):
    page.locator("#apply").click()
    page.get_by_role("button", name="Write the files").click()
    expect(page.locator("#apply")).to_be_hidden()


def test_a_field_is_changed_its_effect_shown_and_then_written(browser, tmp_path):
    rows = records(200, seed=3).drop("entity").to_dicts()
    clean(rows, tmp_path)
    with serving(FolderBackend(tmp_path / "out")) as server, visiting(browser, server.url) as page:
        page.get_by_role("link", name="Fields").click()
        expect(page.locator(".fields > li").filter(has=page.get_by_label("The role of email"))).to_contain_text(
            "@example"
        )
        page.get_by_label("The role of email").select_option("event")
        page.get_by_role("button", name="See the effect").click()
        expect(page.locator("pre")).to_contain_text('role = "event"')
        expect(page.get_by_text("will merge into others")).to_be_visible()
        apply(page)
    expected = tamis.clean(pl.DataFrame(rows, infer_schema_length=None), ignore=["email"]).records["_score"]
    assert [float(row["_score"]) for row in table(tmp_path / "out" / "records.csv")] == expected.to_list()


def test_spellings_are_accepted_together_with_an_edited_centre(spelling, tmp_path):
    spelling.get_by_role("link", name="Values").click()
    spelling.get_by_label("The right spelling of Premium").fill("Premium Plus")
    spelling.get_by_role("button", name="Accept").click()
    apply(spelling)
    plans = {row["plan"] for row in table(tmp_path / "out" / "records.csv")}
    assert plans == {"Standard", "Premium Plus", "Student"}


def test_the_audit_shows_its_ranges_and_decides_nothing(page, out):
    page.get_by_role("link", name="Accuracy").click()
    for answered in range(1, 4):
        page.wait_for_selector("[data-audit]:not([aria-busy=true]) .pair")
        page.keyboard.press("s")
        expect(page.locator(".progress strong")).to_contain_text(f"{answered} of")
    expect(page.get_by_text("Very likely between")).to_have_count(2)
    assert logged(out, "decision") == []
