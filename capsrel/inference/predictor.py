"""From text to labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch

from capsrel.checkpoint import Checkpoint, find_checkpoint
from capsrel.devices import select_device
from capsrel.features.batches import Encoded
from capsrel.files import PathLike
from capsrel.inference.forward import confidences
from capsrel.readers import FORMATS, read_examples
from capsrel.readers.decoding import Line
from capsrel.records import Example, Label, Span
from capsrel.tasks import EXAGGERATION, RELATION, TASKS
from capsrel.text.analysis import analyse, marks_amount
from capsrel.text.markers import MARKER

_CHUNK = 4096  # examples in memory at once


@dataclass(frozen=True)
class Prediction:
    id: str
    text: str
    spans: tuple[Span, ...]
    label: Label
    confidence: float
    """From 0 to 1, and not calibrated."""

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


class Predictor:
    """A trained model on a device. Get one from `capsrel.load`."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self._checkpoint = checkpoint
        self._model, self._encoder = checkpoint.load()
        self._model.to(device)
        self.task: str = checkpoint.task
        self.labels: list[Label] = checkpoint.labels
        self.trained_on_sample: bool = checkpoint.data["sample"]

    def predict(self, texts: str | Iterable[str]) -> list[Prediction]:
        """A prediction for each marked sentence; from a numeracy model, for each numeral."""
        texts = [texts] if isinstance(texts, str) else texts
        lines = [Line("The text", number, text) for number, text in enumerate(texts, 1)]
        marked = next((line for line in lines if MARKER.search(line.text)), None)
        if marked and self.task != RELATION.name:
            raise marked.fault(
                f"It has entity markers, but {self._checkpoint.name} is a {self.task} model. "
                "Name a relation checkpoint."
            )
        read = FORMATS["marked" if self.task == RELATION.name else "text"]
        return list(self._predict(read(lines, False)))

    def predict_file(self, path: PathLike, format: str | None = None) -> Iterator[Prediction]:
        """The same for a file, or "-" for standard input, streamed in input order."""
        task = TASKS[self.task].reads
        return self._predict(read_examples(path, task=task, format=format, labelled=False))

    def _predict(self, examples: Iterable[Example]) -> Iterator[Prediction]:
        judged = filter(marks_amount, examples) if self.task == EXAGGERATION.name else examples
        remaining = iter(judged)
        while chunk := list(islice(remaining, _CHUNK)):
            scores = self._confidences(analyse(chunk))
            best = zip(chunk, scores.argmax(1).tolist(), scores.max(1).tolist(), strict=True)
            for example, index, confidence in best:
                yield Prediction(
                    example.id, example.text, example.spans, self.labels[index], confidence
                )

    def _confidences(self, analysed: Iterable[Example]) -> np.ndarray:
        return confidences(self._model, Encoded.of(analysed, self._encoder))


def load(checkpoint: PathLike | None = None, *, device: str = "auto") -> Predictor:
    """Open a checkpoint's folder or `builtin:numeracy`; by default, the latest checkpoint."""
    place = select_device(device)
    return Predictor(find_checkpoint(checkpoint), place)
