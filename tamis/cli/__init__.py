"""The `tamis` command. Commands import what they need when they run, so that starting is quick."""

from tamis.cli.app import main

__all__ = ["main"]
