"""A person's answer about a pair of records, or about a value."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tamis.config import Config
from tamis.errors import TamisError
from tamis.nested import Json
from tamis.records.identity import partition_of
from tamis.wire import MAX_KEY

Key = Annotated[str, Field(min_length=1, max_length=MAX_KEY, coerce_numbers_to_str=True)]
Value = Annotated[str, Field(max_length=20_000)]
Note = Annotated[str, Field(max_length=2_000)]

_NEEDS = {"duplicate": ("record", "candidate"), "value": ("field", "value", "proposal")}


class Decision(BaseModel):
    """An answer, complete in itself: it binds whether or not a review asked for it."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)

    kind: Literal["duplicate", "value"]
    decision: Literal["yes", "no", "undo"]
    record: Key | None = None
    candidate: Key | None = None
    field: Note | None = None
    value: Value | None = None
    proposal: Value | None = None
    who: Note | None = None
    when: Note | None = None
    why: Note | None = None
    review: Note | None = None
    revisions: Annotated[dict[Key, int], Field(max_length=2)] | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if missing := [name for name in _NEEDS[self.kind] if not getattr(self, name)]:
            raise ValueError(f'a decision of kind "{self.kind}" needs {" and ".join(missing)}')
        if self.kind == "duplicate" and self.record == self.candidate:
            raise ValueError("record and candidate must be two different records")
        return self

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Decision":
        """Read a decision. The error names what is wrong and quotes none of it."""
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            faults = [
                ": ".join([*map(str, error["loc"][:1]), error["msg"].removeprefix("Value error, ")])
                for error in invalid.errors()
            ]
            raise TamisError(f"Not a decision: {'; '.join(faults)}.") from None

    def to_json(self) -> Json:
        return self.model_dump(exclude_none=True)

    @property
    def pair(self) -> tuple[str, str]:
        return self.record or "", self.candidate or ""

    def check(self, config: Config) -> None:
        """Refuse a pair that can never meet."""
        if self.kind == "duplicate" and len({partition_of(key, config) for key in self.pair}) > 1:
            raise TamisError(
                f'A decision must name two records of one partition: a key starts with its "{config.partition_by}".'
            )
