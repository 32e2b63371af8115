"""What the user may say about a file, where a guess would be unsafe."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from capsrel.files import PathLike
from capsrel.readers.faults import Faults


@dataclass(frozen=True)
class Reading:
    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """By role: a column's name, or its number from 1."""
    null_label: str | None = None
    """An empty one says that there is none."""
    faults: Faults = field(default_factory=Faults)
    task: str | None = None
    labelled: bool = True
    recognised: set[str] = field(default_factory=set)
    """The layouts of the command's files so far, so that its splits are read alike."""

    @classmethod
    def of(
        cls,
        format: str | None,
        columns: Mapping[str, str] | None,
        skip_bad: PathLike | None,
        null_label: str | None = None,
    ) -> "Reading":
        return cls(format, columns or {}, null_label, Faults(skip_bad))

    @property
    def unrelated(self) -> str:
        """The label of a pair that an annotation tool's file leaves out."""
        return self.null_label or "no_relation"
