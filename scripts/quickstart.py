"""Make `.venv`, install capsrel, and run the four commands on the packaged samples."""

from environment import install, run

install()
run("capsrel", "preprocess")
run("capsrel", "train")
run("capsrel", "eval", "--report")
run("capsrel", "detect-exaggeration", "--factor", "0.3")
