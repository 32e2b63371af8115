"""Make `.venv`, install capsrel, and run the linters and tests. Arguments go to pytest."""

import sys

from environment import install, run

install("[dev,onnx,transformers]")
run("ruff", "check")
run("ruff", "format", "--check")
run("mypy")
run("pytest", "-n", "auto", "--maxprocesses=4", "--dist=worksteal", *sys.argv[1:])
