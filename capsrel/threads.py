"""Sharing the CPU with other programs.

PyTorch's threads meet at a barrier after every operation, and spin until the last one arrives.
If another program has that thread's core, a batch takes ten times as long as it would on one
thread. Spinning less is no cure: waking the threads then halves the speed of an idle machine.
So the number of threads follows the cores that the process is really given.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import torch

T = TypeVar("T")

WINDOW = 0.25  # the seconds of work that one judgement rests on
CONTENDED = 30  # preemptions a second; an idle machine has a few, and a shared core over 100
SHORTEST_WAIT = 10  # seconds before all the threads are tried again
WAIT_FOR_EACH_SECOND_LOST = 30


class Usage(NamedTuple):
    seconds: float = 0
    cpu_seconds: float = 0
    preemptions: float = 0


def process_usage() -> Usage:
    if sys.platform == "win32":  # which counts no preemptions, so the threads stay as they are
        return Usage(time.monotonic(), time.process_time())
    import resource

    preemptions = resource.getrusage(resource.RUSAGE_SELF).ru_nivcsw
    return Usage(time.monotonic(), time.process_time(), preemptions)


class ThreadGovernor:
    """Lowers PyTorch's thread count while other programs have some of the cores."""

    def __init__(self, usage: Callable[[], Usage] = process_usage) -> None:
        self._usage, self._window = usage, Usage()
        self._limit, self._lifted_at = sys.maxsize, 0.0

    def over(self, batches: Iterable[T]) -> Iterator[T]:
        """Yield each batch with the threads set for it, and restore the caller's at the end."""
        most = torch.get_num_threads()
        if most == 1 or "OMP_NUM_THREADS" in os.environ:
            yield from batches
            return
        try:
            for batch in batches:
                before = self._usage()
                if before.seconds >= self._lifted_at and self._limit != sys.maxsize:
                    self._limit, self._window = sys.maxsize, Usage()
                _set_threads(threads := min(most, self._limit))
                yield batch
                self._judge(threads, before, self._usage())
        finally:
            _set_threads(most)

    def _judge(self, threads: int, before: Usage, after: Usage) -> None:
        window = Usage(*(w + b - a for w, a, b in zip(self._window, before, after, strict=True)))
        if window.seconds < WINDOW:
            self._window = window
            return
        self._window, cores = Usage(), window.cpu_seconds / window.seconds
        # Few cores alone may only mean serial work, in which the threads sleep.
        if window.preemptions / window.seconds > CONTENDED and max(cores, 1) < threads - 0.4:
            self._limit = max(1, int(cores + 0.4))
            wait = max(SHORTEST_WAIT, WAIT_FOR_EACH_SECOND_LOST * window.seconds)
            self._lifted_at = after.seconds + wait


def _set_threads(count: int) -> None:
    if count != torch.get_num_threads():
        torch.set_num_threads(count)


sharing_cores = ThreadGovernor().over
