"""Clocks, for functions and for whole commands."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import torch

Figures = dict[str, float]


@dataclass(frozen=True)
class Setup:
    checkpoint: Path
    """A capsule model trained on SemEval with pretrained vectors."""
    data: Path
    scratch: Path
    device: torch.device
    rounds: int


def alternate(rounds: int, **contenders: Callable[[], object]) -> Figures:
    """Median seconds. They take turns, so that a slow spell of the machine falls on them all."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            started = time.perf_counter()
            work()
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            seconds[name].append(time.perf_counter() - started)
    return {name: median(times) for name, times in seconds.items()}


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one capsrel command (of its largest process)."""
    # Through a small parent: a child of this process would start out with this one's peak.
    launcher = (
        "import resource, subprocess, sys;"
        "status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode;"
        "assert status in (0, sys.argv[4] == 'check');"  # which ends with 1 if it flags
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", launcher, sys.executable, "-m", "capsrel", *map(str, arguments)]
    started = time.perf_counter()
    peak = int(subprocess.check_output(words))
    return time.perf_counter() - started, peak * (1 if os.uname()[0] == "Darwin" else 1024) / 1e6
