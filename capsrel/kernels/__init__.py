"""Tuned CPU versions of the costly layers. Each gives its plain layer's outputs and gradients."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from torch import Tensor

from capsrel.kernels.gru import fused_bigrus, looked_up_bigru
from capsrel.kernels.routing import fused_routing

__all__ = ["fused_bigrus", "fused_routing", "kernels_apply", "looked_up_bigru", "plain_layers"]

_enabled = ContextVar("kernels_enabled", default=True)


def kernels_apply(x: Tensor) -> bool:
    return _enabled.get() and x.is_cpu


@contextmanager
def plain_layers() -> Iterator[None]:
    """Run on a CPU the code that every other device runs."""
    token = _enabled.set(False)
    try:
        yield
    finally:
        _enabled.reset(token)
