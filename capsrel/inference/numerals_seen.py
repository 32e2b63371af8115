"""What a numeracy checkpoint remembers of its data, to judge exaggeration at any factor."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from capsrel.checkpoint import NUMERALS, Checkpoint
from capsrel.data.prepared import PreparedData
from capsrel.features.encoded import Encoded
from capsrel.inference.forward import confidences
from capsrel.models.value import ValueConfig
from capsrel.records import Example
from capsrel.tasks import MAGNITUDE
from capsrel.text.analysis import marks_amount

_MOST_DEV_ROWS = 5_000


@dataclass(frozen=True)
class NumeralsSeen:
    train: dict[str, int]
    """How often each amount occurs in training: all that the numeral-only baseline needs."""
    dev: list[tuple[str, list[float]]]
    """Amounts in dev with a magnitude model's class probabilities, to choose its thresholds."""

    @classmethod
    def load(cls, checkpoint: Checkpoint) -> "NumeralsSeen":
        return cls(**checkpoint.read_json(NUMERALS))


def remember_numerals(checkpoint: Checkpoint, data: PreparedData) -> None:
    train = Counter(example.span_text() for example in _amounts(data.read("train")))
    dev = []
    by_classes = checkpoint.task == MAGNITUDE.name and not isinstance(
        checkpoint.config, ValueConfig
    )
    if by_classes and (rows := list(_amounts(data.read("dev")))):
        rows = rows[:: -(-len(rows) // _MOST_DEV_ROWS)]
        model, encoder = checkpoint.load()
        probabilities = np.round(confidences(model, Encoded.of(rows, encoder)).astype(float), 4)
        dev = list(zip((row.span_text() for row in rows), probabilities.tolist(), strict=True))
    content = {"train": dict(train.most_common()), "dev": dev}
    checkpoint.write_json(NUMERALS, content)


def _amounts(examples: Iterable[Example]) -> Iterable[Example]:
    return filter(marks_amount, examples)
