"""Tamis corrects values, clusters points and finds duplicates, with no labels and no rules.

The names here are the whole Python API. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tamis.errors import TamisError

if TYPE_CHECKING:
    from tamis.api import Result, clean, rescan

__all__ = ["Result", "TamisError", "clean", "rescan"]

if not TYPE_CHECKING:

    def __getattr__(name):
        """The engines take a second to import, which `tamis --help` should not wait for."""
        if name in __all__:
            return getattr(import_module("tamis.api"), name)
        raise AttributeError(f"module 'tamis' has no attribute {name!r}")
