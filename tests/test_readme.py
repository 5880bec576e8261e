"""The README's rows are the example's, and come out as it says."""

import re
from pathlib import Path

import polars as pl

import tamis

ROOT = Path(__file__).parents[1]


def tables():
    for block in re.findall(r"^\| order .*?\n\n", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE | re.DOTALL):
        header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in block.strip().split("\n"))
        yield pl.DataFrame(rows, schema=header, orient="row")


def test_the_rows_before_and_after_are_real():
    orders = pl.read_csv(ROOT / "examples" / "orders.csv", infer_schema=False)
    for shown, real in zip(tables(), (orders, tamis.clean(orders).records), strict=True):
        assert shown.rows() == real.filter(pl.col("order").is_in(shown["order"].to_list())).select(shown.columns).rows()


def test_every_link_between_pages_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
