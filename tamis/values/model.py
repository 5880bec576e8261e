"""The apply step: a model holds each field's centres and corrects records to them."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import polars as pl

from tamis.errors import TamisError
from tamis.values.review import ValueQuestion
from tamis.values.settings import ValueSettings

VERSION = 1

_CHANGES = pl.Schema(
    {"row": pl.Int64, "field": pl.String, "original": pl.String, "corrected": pl.String, "why": pl.String}
)


@dataclass(frozen=True)
class ValueModel:
    settings: ValueSettings
    fields: dict[str, dict[str, list[str]]]
    questions: list[ValueQuestion]

    @classmethod
    def empty(cls, settings: ValueSettings) -> Self:
        return cls(settings, {}, [])

    def apply(self, fields: pl.DataFrame) -> pl.DataFrame:
        changes = [
            (row, name, value, *variants[value])
            for name, variants in self.fields.items()
            if name in fields.columns
            for row, value in enumerate(fields[name].to_list())
            if value in variants
        ]
        return pl.DataFrame(sorted(changes), _CHANGES, orient="row")

    def learned(self) -> dict[str, Any]:
        return {"fields": list(self.fields)}

    def to_json(self) -> dict[str, Any]:
        questions = [asdict(question) for question in self.questions]
        return {
            "version": VERSION,
            "settings": self.settings.model_dump(mode="json"),
            "fields": self.fields,
            "questions": questions,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        if data["version"] > VERSION:
            raise TamisError(f"A model of values has format {data['version']}, not {VERSION}. Upgrade Tamis.")
        return cls(
            ValueSettings(**data["settings"]), data["fields"], [ValueQuestion(**one) for one in data["questions"]]
        )


def corrected(fields: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """The records with the changes that `ValueModel.apply` found in them."""
    if changes.is_empty():
        return fields
    groups = changes.partition_by("field", as_dict=True).items()
    return fields.with_columns(
        fields.get_column(str(name)).clone().scatter(group["row"], group["corrected"]) for (name,), group in groups
    )
