"""Which stored records a run deletes, because its input or its reference no longer holds them."""

from collections.abc import Collection

import numpy as np
import polars as pl

from tamis.errors import TamisError
from tamis.files.inputs.intake import Intake
from tamis.ledger import Ledger
from tamis.store import Records

_MOST = 0.5
"""An export that lacks more than this share of its source is likelier to be cut short than complete."""


def lacking(ledger: Ledger, intake: Intake, records: Records, rejected: int, force: bool) -> list[str]:
    """The keys of the stored records, of this input's sources, that it does not have."""
    rows = ledger.rows()
    rows = rows[~ledger.is_listed(rows)]
    keys, sources = ledger.keys(rows), ledger.labels("source", rows)
    stored = pl.DataFrame({"key": keys, "is_lacking": ~keys.is_in(records.keys.implode())})
    stored = stored.with_columns(source=pl.lit("") if sources is None else sources.fill_null(""))
    stored = stored.filter(pl.col("source").is_in(list(_sources(intake, records))))
    lacked = stored.filter("is_lacking")["key"].to_list()
    if lacked and rejected and not force:
        raise TamisError(
            f"{rejected:,} of the rows could not be read, and --complete would delete their records. Run without it "
            "to see them in rejected.csv and mend them, or add --force."
        )
    shares = stored.group_by("source").agg(pl.col("is_lacking").sum(), pl.len()).sort("source")
    for source, count, total in shares.iter_rows():
        if count > _MOST * total and not force:
            of = f' of "{source}"' if source else ""
            raise TamisError(
                f"--complete would delete {count:,} of the {total:,} stored records{of}. Check that the export is "
                "whole and that its ids are the same from day to day. If so, add --force."
            )
    return lacked


def delisted(ledger: Ledger, listed: Records) -> list[str]:
    """A reference is always complete."""
    rows = ledger.rows()
    keys = ledger.keys(rows[np.flatnonzero(ledger.is_listed(rows))])
    return keys.filter(~keys.is_in(listed.keys.implode())).to_list()


def _sources(intake: Intake, records: Records) -> Collection[str]:
    if intake.named:
        return intake.inputs.keys()
    return [""] if not intake.config.source else () if records.sources is None else records.sources.unique().to_list()
