"""The reduce step."""

from collections.abc import Sequence

from tamis.text.normalise import words
from tamis.values.model import ValueModel
from tamis.values.review import ValueDecision
from tamis.values.settings import ValueSettings
from tamis.values.summary import ValueSummary


def reduce(summary: ValueSummary, settings: ValueSettings, decisions: Sequence[ValueDecision] = ()) -> ValueModel:
    fields: dict[str, dict[str, list[str]]] = {}
    for name, tally in summary.spellings.items():
        heads: dict[str, str] = {}
        centres = {value: heads.setdefault(" ".join(words(value)), value) for value in tally.live()}
        fields[name] = {value: [centre, "case or punctuation"] for value, centre in centres.items() if value != centre}
    for decision in decisions:
        if decision.accepted:
            fields.setdefault(decision.field, {})[decision.value] = [decision.proposal, "decided in review"]
    return ValueModel(settings, fields, [])
