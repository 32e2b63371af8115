"""From text to labels. Nothing here needs torch until a checkpoint is opened."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from capsrel import limits
from capsrel.features.encoded import Encoded
from capsrel.features.encoder import Encoder
from capsrel.files import PathLike
from capsrel.inference.exported import is_export, open_export
from capsrel.readers import LINE_FORMATS, read_examples
from capsrel.readers.decoding import TOO_LONG
from capsrel.readers.faults import FirstFault, Line
from capsrel.readers.options import Reading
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
    offset: int = 0
    """Where `text` starts in its document or line, if it is only a part."""

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "offset" or value}


@dataclass(frozen=True)
class Predictor:
    """A trained model, ready for text. Get one from `capsrel.load`."""

    task: str
    labels: list[Label]
    trained_on_sample: bool
    _encoder: Encoder
    _confidences: Callable[[Encoded], np.ndarray]

    def predict(self, texts: str | Iterable[str]) -> list[Prediction]:
        """A prediction for each marked sentence; from a numeracy model, for each numeral."""
        texts = [texts] if isinstance(texts, str) else texts
        lines = [Line("The text", number, text) for number, text in enumerate(texts, 1)]
        if long := next((line for line in lines if len(line.text) > limits.LINE_LENGTH), None):
            raise long.fault(TOO_LONG)
        marked = next((line for line in lines if MARKER.search(line.text)), None)
        if marked and self.task != RELATION.name:
            raise marked.fault(
                f"It has entity markers, but this is a model for {self.task}. "
                "Name a relation checkpoint."
            )
        read = LINE_FORMATS["marked" if self.task == RELATION.name else "text"]
        return list(self._predict(read(lines, Reading(faults=FirstFault(), labelled=False))))

    def predict_file(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        skip_bad: PathLike | None = None,
    ) -> Iterator[Prediction]:
        """The same for a file, or "-" for standard input, streamed in input order."""
        reading = Reading.of(format, columns, skip_bad)
        reading = replace(reading, task=TASKS[self.task].reads, labelled=False)
        return self._predict(read_examples(path, reading))

    def _predict(self, examples: Iterable[Example]) -> Iterator[Prediction]:
        judged = filter(marks_amount, examples) if self.task == EXAGGERATION.name else examples
        remaining = iter(judged)
        while chunk := list(islice(remaining, _CHUNK)):
            scores = self._confidences(Encoded.of(analyse(chunk), self._encoder))
            best = zip(chunk, scores.argmax(1).tolist(), scores.max(1).tolist(), strict=True)
            for e, index, confidence in best:
                yield Prediction(e.id, e.text, e.spans, self.labels[index], confidence, e.offset)


def load(checkpoint: PathLike | None = None, *, device: str = "auto") -> Predictor:
    """Open a checkpoint, an export or `builtin:numeracy`; by default, the latest checkpoint."""
    if checkpoint is not None and is_export(checkpoint):
        export = open_export(checkpoint, device)
        return Predictor(export.task, export.labels, export.sample, export.encoder, export.run)

    from capsrel.checkpoint import find_checkpoint
    from capsrel.devices import select_device
    from capsrel.inference.forward import confidences

    place = select_device(device)
    found = find_checkpoint(checkpoint)
    model, encoder = found.load()
    run = partial(confidences, model.to(place))
    return Predictor(found.task, found.labels, found.data["sample"], encoder, run)
