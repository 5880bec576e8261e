"""Run a command with Tamis installed, first setting up .venv if need be. It takes only Python 3.11 or later.

python3 run.py tamis clean examples/customers.csv -o out
python3 run.py pytest
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
ENVIRONMENT = CHECKOUT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = ["", "[test]", "[test,lint]"]  # Each includes those before it.
NEEDS = {"tamis": "", "pytest": "[test]"}  # Any other command gets them all.


def install(extras: str) -> None:
    """Install the checkout, unless that was done since its dependencies last changed."""
    digest = hashlib.sha256((CHECKOUT / "pyproject.toml").read_bytes()).hexdigest()
    receipt = ENVIRONMENT / "installed"
    enough = [digest + more for more in EXTRAS[EXTRAS.index(extras) :]]
    if receipt.exists() and receipt.read_text() in enough:
        return
    print(f"Installing Tamis{extras} into {ENVIRONMENT}. This takes a minute or two, once.", file=sys.stderr)
    if not shutil.which("pip", path=PROGRAMS):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=CHECKOUT, stdout=sys.stderr):
        sys.exit("The installation failed; pip says why above.")
    receipt.write_text(digest + extras)


def main(command: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Tamis needs Python 3.11 or later.")
    if not command:
        sys.exit(__doc__)
    install(NEEDS.get(command[0], EXTRAS[-1]))
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    program = shutil.which(command[0]) or sys.exit(f"There is no command called {command[0]}.")
    if os.name == "nt":
        sys.exit(subprocess.call([program, *command[1:]]))
    os.execv(program, [program, *command[1:]])  # The command then gets signals itself, and its status is ours.


if __name__ == "__main__":
    main(sys.argv[1:])
