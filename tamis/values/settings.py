"""The `[values]` table of the configuration."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from tamis.settings import Section
from tamis.text.keyboard import Layout


class ValueSettings(Section):
    """How values are corrected. Nested fields are named by path, such as `address.city`."""

    fields: tuple[str, ...] | None = None
    """The fields to correct. By default, all but those of ids, codes, numbers, dates, e-mail addresses and prose."""

    ignore: tuple[str, ...] = ()
    """Fields that are never corrected."""

    known: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For each field, right values. They are never changed, and attract their variants however rare they are."""

    protected: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For each field, values that are never changed or asked about."""

    titles: tuple[str, ...] = ()
    """Forms of address that may be dropped from the start of a name, beside the built-in ones."""

    abbreviations: dict[str, str] = Field(default_factory=dict)
    """Short forms and what each stands for, beside the built-in ones."""

    layouts: tuple[Layout, ...] = Field(default=("qwerty", "jcuken"), min_length=1)
    """The keyboards on which the values were typed. `jcuken` is ЙЦУКЕН."""

    correct_at: float = Field(default=0.95, gt=0.5, le=1)
    """A value is corrected when it is at least this likely to be a variant of one centre."""

    review_at: float = Field(default=0.5, gt=0, le=1)
    """A value that is not corrected goes to review when it is at least this likely to be a variant."""

    clusters: dict[str, PositiveInt] = Field(default_factory=dict)
    """For each field, k: how many right values it has. Every other value joins the nearest. By default k is found."""

    distance: Literal["learned", "eduk"] = "learned"
    """What "nearest" means in a field that `clusters` names: the slips learned from the field, or EDUK alone."""

    spellings: int = Field(default=100_000, ge=100, le=1_000_000)
    """How many of a field's commonest spellings a summary is sure to keep. It holds at most half as many again."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.review_at > self.correct_at:
            raise ValueError("review_at is above correct_at; lower it, or make them equal for no reviews")
        if self.distance == "eduk" and not self.clusters:
            raise ValueError('distance = "eduk" needs k; give it for each field, as in clusters = { city = 40 }')
        return self
