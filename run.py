"""Set up a private environment in .venv, then run the game or its tests.

python3 run.py              the menu
python3 run.py play         or any other `crazy-eights` command
python3 run.py test         the tests; further arguments go to pytest
python3 run.py benchmark    the benchmarks; further arguments select them by name
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parent
VENV = PROJECT_ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install_project(extras: str) -> None:
    """Install the project, unless it is already installed for this pyproject.toml."""
    pyproject = (PROJECT_ROOT / "pyproject.toml").read_bytes()
    marker = VENV / f"installed{extras}"
    if marker.exists() and marker.read_bytes() == pyproject:
        return
    print("Setting up in .venv, which happens once...", file=sys.stderr, flush=True)
    if not PYTHON.with_name("pip.exe" if os.name == "nt" else "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")  # As `python -m venv` does.
    pip = [PYTHON, "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    if subprocess.call(
        [*pip, "--editable", f".{extras}"], cwd=PROJECT_ROOT, stdin=subprocess.DEVNULL
    ):
        sys.exit("The set-up failed: see pip's message above.")
    marker.write_bytes(pyproject)


def main(args: list[str]) -> int:
    if sys.version_info < (3, 14):
        sys.exit("Crazy Eights needs Python 3.14 or later.")
    if args[:1] == ["test"]:
        install_project("[test]")
        os.chdir(PROJECT_ROOT)
        command = [str(PYTHON), "-m", "pytest", "--numprocesses=auto", *args[1:]]
    elif args[:1] == ["benchmark"]:
        install_project("[test]")
        os.chdir(PROJECT_ROOT)
        command = [str(PYTHON), "-m", "benchmarks", *args[1:]]
    else:
        install_project("")
        command = [str(PYTHON), "-m", "crazy_eights.cli", *args]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # The child handles Ctrl-C.
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
