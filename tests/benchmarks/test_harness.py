import sys

import pytest

from benchmarks.harness import BenchmarkError, measure_command


def test_peak_memory_is_the_commands_own():
    small = measure_command(sys.executable, "-c", "pass")
    large = measure_command(sys.executable, "-c", "b'x' * 150_000_000")
    assert small.peak_mb < 60
    assert 150 < large.peak_mb < 210


def test_a_command_that_fails_gives_its_message_and_no_figure():
    with pytest.raises(BenchmarkError, match="out of order"):
        measure_command(sys.executable, "-c", "raise SystemExit('out of order')")
