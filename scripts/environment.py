"""The checkout's `.venv`, made with nothing but the standard library."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
TORCH = "torch==2.13.0"  # the release that the documented figures come from


def install(extras: str = "") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("capsrel needs Python 3.11 or later.")
    if not any(PROGRAMS.glob("pip*")):
        venv.create(VENV, with_pip=True)
    # Most modules are never imported, and compiling them all takes longer than the rest.
    run("python", "-m", "pip", "install", "-q", "--no-compile", TORCH, "--editable", f".{extras}")


def run(program: str, *arguments: str) -> None:
    """Run one of the environment's programs in the checkout; stop if it fails."""
    print("\n$", program, *arguments, flush=True)
    # Nothing was compiled at install, so without a cache every process would compile torch again.
    caching = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT, env=caching):
        sys.exit(status)
