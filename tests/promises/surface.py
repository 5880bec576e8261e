"""The public surface, one name a line. At a release, `python -m tests.promises.surface` prints the new surface.txt."""

import dataclasses
import inspect
import json
import sys
from importlib.resources import files

import polars as pl
import tamis_services.runtime.worker  # noqa: F401  Importing it registers the metrics.
import typer
from prometheus_client import REGISTRY

import tamis
from tamis.cli.app import application
from tamis.config import names


def surface():
    return sorted({*_commands(), *_settings(), *_schemas(), *_routes(), *_metrics(), *_python()})


def _commands(command=None, path="tamis"):
    command = command or typer.main.get_command(application())
    yield f"command {path}"
    for parameter in command.params:
        for name in (*parameter.opts, *parameter.secondary_opts):
            yield f"option {path} {name}" if name.startswith("-") else f"argument {path} {name}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")


def _settings():
    for place in names.settings():
        yield f"setting {'.'.join(place)}"


def _schemas():
    """Every property and every listed word, of the configuration and of each topic."""
    for path in files("tamis.schemas").iterdir():
        if path.name.endswith(".json"):
            schema = json.loads(path.read_text("utf-8"))
            yield from _properties(schema, schema, f"schema {path.name.removesuffix('.json')}")


def _properties(node, root, path):
    if isinstance(node, list):
        for part in node:
            yield from _properties(part, root, path)
    if not isinstance(node, dict):
        return
    if "$ref" in node:
        target = root
        for step in node["$ref"].split("/")[1:]:
            target = target[step]
        yield from _properties(target, root, path)
    yield from (f"{path} = {word}" for word in node.get("enum", ()))
    for name, inner in node.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from _properties(inner, root, f"{path}.{name}")
    for keyword in ("items", "additionalProperties", "anyOf", "oneOf", "allOf", "then", "else", "schema"):
        yield from _properties(node.get(keyword), root, path)


def _routes():
    api = json.loads((files("tamis.web") / "static" / "openapi.json").read_text("utf-8"))
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            yield f"route {method.upper()} {path}"
            answer = route["responses"]["200"].get("content", {}).get("application/json")
            yield from _properties(answer, api, f"answer {path} ")


def _metrics():
    return (f"metric {family.name}" for family in REGISTRY.collect() if family.name.startswith("tamis_"))


def _python():
    yield from (f"python {name}" for name in tamis.__all__)
    methods = [member for name, member in inspect.getmembers(tamis.Result, inspect.isfunction) if name[0] != "_"]
    for function in (tamis.clean, tamis.rescan, *methods):
        for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
            position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {place}"
            yield f"python {function.__qualname__}({name}{position})"

    people = {"id": ["1", "2", "3"], "name": ["Nora Aldous", "Nora Aldous", "Felix Rye"], "x": ["1", "1", "9"]}
    result = tamis.clean(pl.DataFrame(people), point=["x"])
    yield from (f"python Result.{name}" for name in vars(result) if name[0] != "_")
    for table in ("records", "entities", "changes", "review"):
        yield from (f"column {table} {name}" for name in getattr(result, table).columns if name not in people)
    yield from (f"python Result.explain()[{name}]" for name in result.explain(1, 2))
    yield from (f"python Result.entity()[{name}]" for name in result.entity(1))
    labels = [{"record": 1, "candidate": 2, "decision": "yes"}, {"record": 1, "candidate": 3, "decision": "no"}]
    yield from (f"python Result.calibrate().{field.name}" for field in dataclasses.fields(result.calibrate(labels)))


if __name__ == "__main__":
    sys.stdout.write("\n".join(surface()) + "\n")
