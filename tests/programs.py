"""Programs that some tests need."""

import os
import shutil

import pytest


def program(name):
    """The program's path. Without it a test is skipped, but under CI it fails."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path
