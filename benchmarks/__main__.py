"""Run the benchmarks and print a Markdown table for each. The peers come with `pip install ".[peers]"`."""

import argparse
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import BenchmarkError, Row

HEADER = "| Work | Tool | Wall, s | CPU, s | Peak, MB | Notes |\n|---|---|--:|--:|--:|---|"


def available() -> list[str]:
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [module.stem for module in modules if "\ndef run(" in module.read_text("utf-8")]


def line(row: Row) -> str:
    costs, notes = ["", "", ""], [row.note] if row.note else []
    if measured := row.measurement:
        costs = [f"{measured.wall:.2f}", f"{measured.cpu:.2f}", f"{measured.peak_mb:,.0f}"]
        for name, value in measured.figures.items():
            notes.append(f"{name} {value:,.3f}" if isinstance(value, float) else f"{name} {value}")
    return "| " + " | ".join([row.work, row.tool, *costs, "; ".join(notes)]) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(available())} (default: all)")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size; 0.01 gives a quick trial")
    options = parser.parse_args()
    if unknown := sorted(set(options.names) - set(available())):
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(available())}")
    if not options.scale > 0:
        parser.error("--scale must be above 0")

    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failed = False
    for name in options.names or available():
        print(f"\n## {name}\n\n{HEADER}", flush=True)
        with tempfile.TemporaryDirectory(prefix="tamis-benchmark-") as folder:
            try:
                for row in importlib.import_module(f"benchmarks.{name}").run(options.scale, Path(folder)):
                    print(line(row), flush=True)
            except BenchmarkError as error:
                print(f"The {name} benchmark stopped:\n{error}", file=sys.stderr)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
