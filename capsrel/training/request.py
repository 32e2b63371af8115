"""The arguments of `train`, sorted by what they decide."""

from dataclasses import dataclass
from typing import Any

from capsrel.files import PathLike


@dataclass(frozen=True)
class Request:
    """What the user asked for. The dictionaries hold only what was given."""

    data: PathLike | None
    task: str | None
    model: str | None
    model_config: dict[str, Any]
    distortion: dict[str, Any]
    training: dict[str, Any]
