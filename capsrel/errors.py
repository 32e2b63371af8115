"""The exception and the warning that users see, also when an optional package is missing."""

import warnings
from importlib import import_module
from typing import Any


class CapsrelError(Exception):
    """A fault in the input or the request. The message names the cause and the next step."""


class CapsrelWarning(UserWarning):
    """The work goes on, but its result may not mean what the user thinks."""


class UndertrainedWarning(CapsrelWarning):
    """A run ended too soon, or learned nothing. The advice is in terms of `train`'s options."""


def warn(message: str, category: type[CapsrelWarning] = CapsrelWarning) -> None:
    warnings.warn(message, category, stacklevel=3)


def import_optional(module: str, purpose: str, install: str | None = None) -> Any:
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        raise CapsrelError(
            f"{purpose} needs {package}. Run `pip install {install or package}`."
        ) from error


def transformers_extra(module: str = "transformers") -> Any:
    return import_optional(module, "A transformer", install="transformers")
