"""Explanations, profiles, calibrations and audits, worded for a terminal."""

import json
import shlex
from pathlib import Path

from tamis import nested
from tamis.cli.printing import columns, counted
from tamis.dedup import Calibration
from tamis.dedup.reporting import ColumnReport, column_reports
from tamis.dedup.score.audit import UNSEEN, Range
from tamis.files.outcome import Outcome
from tamis.files.warnings.results import warnings
from tamis.nested import Json
from tamis.records.identity import identity_fields


def pair_account(pair: Json) -> list[str]:
    ours, theirs = pair["record_fields"], pair["candidate_fields"]
    evidence = {each["field"]: each for each in pair["evidence"]}
    rows = [["field", pair["record"], pair["candidate"], "agreement", "evidence"]]
    for field in dict.fromkeys((*ours, *theirs)):
        each = evidence.get(field)
        weighed = [each["agreement"], f"{each['weight']:+.1f} bits"] if each else ["not compared", ""]
        rows.append([field, ours.get(field, ""), theirs.get(field, ""), *weighed])
    standing = "one entity" if pair["same_entity"] else "apart"
    thresholds = f"merge at {pair['merge_at']:.3f}, review at {pair['review_at']:.3f}"
    return [
        f"{pair['record']} and {pair['candidate']} are {standing}{_cause(pair)}.",
        f"Score {pair['score']:.3f} ({thresholds}): {pair['why']}",
        *columns(rows),
    ]


def _cause(pair: Json) -> str:
    """What settled a pair, where its own score did not."""
    if decision := pair["decision"]:
        who = decision.get("who") or "a person"
        if decision["decision"] == "yes" and not pair["same_entity"]:
            return f", though {who} said yes: a no or a rule parts their entities"
        return f", as {who} decided"
    is_high = pair["score"] >= pair["merge_at"]
    if pair["same_entity"]:
        return "" if is_high else ", joined by a rule or through other records"
    if is_high:
        return ", held back by a veto, a rule, or the other records of their entities"
    return ", but alike enough to ask about" if pair["score"] >= pair["review_at"] else ""


def entity_account(entity: Json) -> list[str]:
    members, provenance = entity["members"], entity["provenance"]
    rows = [["field", "value", "from", "contradicted by"]]
    for field, value in nested.flatten(entity["fields"]).items():
        rivals = "; ".join(f"{rival['value']} ({rival['record']})" for rival in entity["conflicts"].get(field, ()))
        rows.append([field, value, provenance.get(field, members[0]), rivals])
    listed = ", ".join(members) + (", …" if len(members) < entity["member_count"] else "")
    lines = [f"{entity['retired']} was merged into {entity['id']}."] if "retired" in entity else []
    lines.append(f"Entity {entity['id']} has {counted(entity['member_count'], 'record')}: {listed}")
    if entity["split_from"]:
        lines.append(f"It was split from {entity['split_from']}.")
    return [*lines, *columns(rows)]


def calibration_account(calibration: Calibration, wanted: float) -> list[str]:
    """Valid TOML, so that it can be added to a configuration as it is."""
    shortfall = [f"# No threshold reaches a precision of {wanted} on these pairs. This is the nearest."]
    return [
        *(shortfall if calibration.precision < wanted else []),
        f"# Expect precision {calibration.precision:.3f}, recall {calibration.recall:.3f} "
        f"and {calibration.reviews_per_record:.3f} reviews per record.",
        "[dedup]",
        f"merge_at = {calibration.merge_at:.6g}",
        f"review_at = {calibration.review_at:.6g}",
    ]


def questions_account(count: int, path: Path) -> list[str]:
    return [
        f"Wrote {counted(count, 'question')} to {path}. Fill the column decision with yes (the same) or no, then run:",
        f"  {shlex.join(['tamis', 'audit', str(path.parent), str(path)])}",
    ]


def audit_account(ranges: dict[str, Range], answered: int, as_json: bool) -> list[str]:
    if as_json:
        return [json.dumps(ranges)]
    meanings = {"precision": "of the merged pairs are duplicates", "recall": "of the duplicate pairs are merged"}
    rows = [
        [name, f"{found.estimate:.1%}", f"({found.low:.1%} to {found.high:.1%})", meanings[name]]
        for name, found in ranges.items()
    ]
    return [
        f"From {counted(answered, 'answer')}, with ranges that hold the truth 19 times in 20:",
        *columns(rows),
        UNSEEN,
    ]


def profile_account(outcome: Outcome) -> list[str]:
    counts, config = outcome.counts, outcome.config
    model = outcome.ledger.dedup_model if outcome.ledger is not None else None
    reports = column_reports(model) if model else {}
    rows = [["field", "filled", "kind", "role", "if equal", "if different", "corrections", "notes"]]
    for name, filled in outcome.filled.items():
        report = reports.get(name, ColumnReport("it names the record" if name in identity_fields(config) else ""))
        bits = ["" if weight is None else f"{weight:+.1f} bits" for weight in (report.if_equal, report.if_different)]
        role, changed = report.role or "not compared" * bool(model), f"{outcome.changed.get(name, 0):,}"
        rows.append(
            [name, f"{filled / counts.rows:.0%}", report.kind, role, *bits, changed, "; ".join(report.notes(name))]
        )
    lines = [
        f"{', '.join(outcome.inputs)}: {counted(counts.rows, 'row')}, {counts.rejected:,} rejected",
        *columns(rows),
    ]
    if model:
        lines.append(
            f"Merge at {model.merge_at:.3f}, review at {model.review_at:.3f}: "
            f"{counted(counts.duplicates, 'duplicate')} and {counted(counts.reviews, 'review')}."
        )
    if config.runs("points"):
        lines.append(f"{counted(counts.clusters, 'cluster')} and {counted(counts.noise, 'outlier')}.")
    return lines + [f"Note: {warning}" for warning in warnings(outcome)]
