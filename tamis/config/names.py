"""Which names and types are valid at a place in the configuration, read from its JSON Schema."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from tamis.config.model import Config

Place = tuple[str | int, ...]
Schema = dict[str, Any]


@cache
def schema() -> Schema:
    """What schemas/config.json holds."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}


def shapes(place: Sequence[str | int]) -> list[Schema]:
    """The alternative forms that the setting at a place may take; none if there is no such setting."""
    found = [schema()]
    for step in place:
        found = [shape for parent in found for shape in _alternatives(_child(parent, step))]
    return found


def names(place: Sequence[str | int]) -> list[str]:
    """The settings of the table at a place."""
    return [name for shape in shapes(place) for name in shape.get("properties", ())]


def choices(place: Sequence[str | int]) -> list[str]:
    """The words that the setting at a place accepts."""
    return [str(choice) for shape in shapes(place) for choice in shape.get("enum", ())]


def settings(place: Place = ()) -> Iterator[Place]:
    """The place of every setting that has a fixed name."""
    for name in names(place):
        if names((*place, name)):
            yield from settings((*place, name))
        else:
            yield (*place, name)


def _child(parent: Schema, step: str | int) -> Schema | None:
    child = parent.get("items") if isinstance(step, int) else parent.get("properties", {}).get(step)
    return child or parent.get("additionalProperties") or None


def _alternatives(shape: Schema | None) -> list[Schema]:
    if not isinstance(shape, dict):
        return []
    if "$ref" in shape:
        return _alternatives(schema()["$defs"][shape["$ref"].rpartition("/")[2]])
    if "anyOf" in shape:
        return [inner for option in shape["anyOf"] for inner in _alternatives(option)]
    return [shape]


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2, ensure_ascii=False))
