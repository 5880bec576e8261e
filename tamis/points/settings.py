"""The [points] table of the configuration."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tamis.settings import Section

MAX_DIMENSIONS = 256


class PointSettings(Section):
    """How points are clustered. Only `fields` is needed."""

    fields: tuple[str, ...] = Field(default=(), max_length=MAX_DIMENSIONS)
    """The fields that hold a record's coordinates. Without them no points are clustered."""

    globe: bool | None = None
    """Whether the two fields are a latitude and a longitude, in degrees. By default their names decide."""

    scale: Literal["spread"] | dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None = None
    """For coordinates in different units: what to divide each by, or "spread" to give all the same spread."""

    clusters: int | None = Field(default=None, ge=1)
    """How many clusters to form. By default the number is found from the data."""

    merge_distance: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Selects the CURE paper's rule: clusters merge while two of their representatives lie within this distance."""

    representatives: int | None = Field(default=None, ge=1, le=1_000)
    """The most representatives a cluster has. By default as many as its shape needs, or 20 with `merge_distance`."""

    shrink: float | None = Field(default=None, ge=0, le=1)
    """How far representatives move towards their centroid, from 0 to 1. By default 0, or 0.2 with `merge_distance`."""

    half_life: float | None = Field(default=None, ge=1, allow_inf_nan=False)
    """A point counts half once this many more have arrived, so that the model follows drift. By default none fades."""

    summary_size: int = Field(default=16_000, ge=100, le=200_000)
    """The most points a summary holds. Raise it to find clusters that hold under a thousandth of the points."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.clusters is not None and self.merge_distance is not None:
            raise ValueError("clusters and merge_distance each decide when merging stops; give only one of them")
        if len(set(self.fields)) < len(self.fields):
            raise ValueError("fields names a coordinate twice; name each once")
        if self.globe and (self.scale or len(self.fields) not in (0, 2)):
            raise ValueError("globe needs two fields, a latitude and a longitude, and no scale")
        if isinstance(self.scale, dict) and self.fields and not self.scale.keys() <= {*self.fields}:
            raise ValueError("scale names a field that is not among fields")
        return self
