"""Installs the peers in a Python environment of their own, and moves the benchmark into it."""

import os
import sys
from pathlib import Path

from support.toolchain import ROOT, run

HOME = ROOT / "build/peers"
VENV = HOME / "venv"
REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def enter() -> None:
    """Starts this program again in the peers' environment, unless it runs there already."""
    python, installed = VENV / "bin/python", VENV / REQUIREMENTS.name
    if not installed.exists() or installed.read_text() != REQUIREMENTS.read_text():
        print(f"Installing the peers in {VENV}", file=sys.stderr)
        run(sys.executable, "-m", "venv", VENV)
        run(python, "-m", "pip", "install", "-r", REQUIREMENTS, timeout=None)
        installed.write_text(REQUIREMENTS.read_text())
    if Path(sys.prefix).resolve() != VENV.resolve():
        os.execv(python, [str(python), *sys.orig_argv[1:]])
