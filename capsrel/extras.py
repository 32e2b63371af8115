"""Packages that only some features need."""

from importlib import import_module
from typing import Any

from capsrel.errors import CapsrelError


def optional(module: str, purpose: str, install: str | None = None) -> Any:
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        raise CapsrelError(
            f"{purpose} needs {package}. Run `pip install {install or package}`."
        ) from error


def transformers_extra(module: str = "transformers") -> Any:
    return optional(module, "A transformer", install="transformers")
