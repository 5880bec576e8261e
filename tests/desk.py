"""The command, run as a user would run it."""

import csv
from dataclasses import dataclass
from pathlib import Path

import pytest

from tamis.cli import main

EXAMPLE = Path(__file__).parents[1] / "examples" / "customers.csv"


@dataclass
class Ran:
    code: int
    out: str
    err: str


class Desk:
    """An empty working directory, and the command run in this process."""

    example = EXAMPLE

    def __init__(self, capsys):
        self._capsys = capsys

    def attempt(self, *arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code, *self._capsys.readouterr())

    def tamis(self, *arguments):
        ran = self.attempt(*arguments)
        assert ran.code == 0, ran.err
        return ran.out

    def refusal(self, *arguments):
        ran = self.attempt(*arguments)
        assert ran.code == 1, ran
        return ran.err

    @staticmethod
    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
        return name

    @staticmethod
    def rows(name):
        with Path(name).open(newline="", encoding="utf-8-sig") as stream:
            return list(csv.DictReader(stream))

    def column(self, name, column, by="id"):
        return {row[by]: row[column] for row in self.rows(name)}

    @staticmethod
    def contents(folder):
        return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
