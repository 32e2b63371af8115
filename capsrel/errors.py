"""The exception and the warning that users are meant to see."""

import warnings


class CapsrelError(Exception):
    """A fault in the input or the request. The message names the cause and the next step."""


class CapsrelWarning(UserWarning):
    """The work goes on, but its result may not mean what the user thinks."""


def warn(message: str) -> None:
    warnings.warn(message, CapsrelWarning, stacklevel=3)
