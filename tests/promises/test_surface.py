"""A program written against a release keeps working."""

from pathlib import Path

from tests.promises.surface import surface


def test_nothing_that_was_released_has_gone():
    released = Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines()
    assert len(released) > 400
    assert sorted(set(released) - set(surface())) == []
