"""The [dedup] table. Whatever is left out is learned from the data."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tamis.settings import Section

GoldenRule = Literal["frequent", "newest", "longest", "source"]
KindName = Literal["text", "person", "organisation", "address", "category", "email", "phone", "date", "number", "code"]


class FieldSettings(Section):
    """How one field is compared."""

    kind: KindName | None = None
    """What the field holds."""
    weight: float | None = Field(default=None, ge=0, le=10)
    """Multiplies the field's evidence. 0 leaves the field out."""
    decisive: bool | None = None
    """Whether a clear difference in this field holds a merge back for review."""
    placeholders: tuple[str, ...] | None = None
    """Values that mean nothing in this field."""


class DedupSettings(Section):
    """Finding duplicates and building entities."""

    merge_at: float | None = Field(default=None, gt=0, le=1)
    """Records merge at this score or above."""
    review_at: float | None = Field(default=None, gt=0, le=1)
    """A person is asked about scores from here up to `merge_at`."""
    fields: dict[str, FieldSettings] = Field(default_factory=dict)
    """Overrides for what is learned about each field."""
    merge_if_same: tuple[str, ...] = ()
    """Fields, such as a tax id, whose agreement alone merges two records."""
    never_if_different: tuple[str, ...] = ()
    """Fields in which no entity may hold two values."""
    abbreviations: dict[str, str] = Field(default_factory=dict)
    """Short forms and nicknames of your own, each with the word it stands for."""
    golden: dict[str, GoldenRule] = Field(default_factory=dict)
    """How each field of a golden record is chosen."""
    sources: tuple[str, ...] = ()
    """Sources in order of preference, for the golden rule `source`."""

    @model_validator(mode="after")
    def _thresholds_are_in_order(self) -> Self:
        if self.merge_at and self.review_at and self.review_at > self.merge_at:
            raise ValueError("review_at must not be above merge_at")
        return self
