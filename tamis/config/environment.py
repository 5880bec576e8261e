"""Settings from environment variables: `epoch.quiet_seconds` is TAMIS_EPOCH_QUIET_SECONDS."""

import os
import tomllib
from collections.abc import Iterator
from typing import Any

from tamis.config import names
from tamis.config.names import Place
from tamis.errors import suggestion

PREFIX = "TAMIS_"


def variable(place: Place) -> str:
    """The variable that overrides a setting."""
    return PREFIX + "_".join(map(str, place)).upper()


def read_environment(faults: list[str]) -> Iterator[tuple[Place, Any]]:
    """Each setting that the environment holds. Variables that cannot be used are added to `faults`.

    An empty variable counts as unset, and one that names no table is left to other programs.
    """
    given = {name: text for name, text in sorted(os.environ.items()) if name.startswith(PREFIX) and text}
    if not given:
        return
    places = {variable(place): place for place in names.settings()}
    tables = tuple(variable(place[:1]) + "_" for place in places.values() if len(place) > 1)
    for name, text in given.items():
        if name in places:
            try:
                yield places[name], _parsed(text, places[name])
            except tomllib.TOMLDecodeError:
                faults.append(f'{name}: expected TOML, such as ["a", "b"] or {{ a = "b" }}.')
        elif name.startswith(tables):
            faults.append(f"{name}: no such setting. {suggestion(name, list(places))}")


def _parsed(text: str, place: Place) -> Any:
    """Lists and tables are written as in TOML; a list may also be plain words between commas."""
    types = {shape.get("type") for shape in names.shapes(place)}
    if "object" in types or ("array" in types and text.startswith("[")):
        return tomllib.loads(f"value = {text}")["value"]
    if "array" in types:
        return [item.strip() for item in text.split(",")]
    return text
