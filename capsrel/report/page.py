"""The evaluation report: one HTML file that needs no network and no script."""

import base64
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from capsrel.inference.attention import attend
from capsrel.records import Example, Span
from capsrel.report import plots
from capsrel.report.tables import metric_note
from capsrel.report.templates import template
from capsrel.scoring.counts import Confusion
from capsrel.scoring.semeval import OFFICIAL

if TYPE_CHECKING:
    from capsrel.experiments.answered import Answered
    from capsrel.experiments.evaluation import Evaluation

ERRORS_SHOWN, CLASSES_IN_MATRIX = 20, 40
_CONTEXT = 300  # characters shown beyond the spans
_HEADLINES = {
    "macro_f1": "Macro-F1",
    "macro_f1_undirected": "Macro-F1, direction ignored",
    "micro_f1": "Micro-F1",
    "accuracy": "Accuracy",
}


class Piece(NamedTuple):
    """A stretch of text that is marked in one way throughout."""

    text: str
    spans: list[int]
    ends: list[int]
    """The spans that end with it."""
    shade: float


def evaluation_page(evaluation: "Evaluation", answered: "Answered") -> str:
    checkpoint, calibration = answered.checkpoint, answered.calibration
    curves = len(checkpoint.history) > 1
    return template("evaluation.html").render(
        scores=evaluation,
        checkpoint=checkpoint,
        metric=metric_note(evaluation),
        headlines={
            name: (getattr(evaluation, key), *evaluation.intervals[key])
            for key, name in sorted(
                _HEADLINES.items(), key=lambda item: item[0] != evaluation.headline
            )
            if key != "macro_f1_undirected" or evaluation.metric == OFFICIAL
        },
        confusion=_most_confused(evaluation.confusion),
        curves=curves and _image(plots.learning_curves(checkpoint.history, checkpoint.best_epoch)),
        reliability=_image(plots.reliability(calibration)),
        calibration_error=calibration.expected_error,
        errors=list(_errors(answered)),
        error_count=int((~answered.hits).sum()),
    )


def _image(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(plots.render(figure, "svg")).decode()


def _most_confused(confusion: Confusion) -> Confusion:
    counts = np.array(confusion.matrix)
    errors = counts.sum(0) + counts.sum(1) - 2 * counts.diagonal()
    kept = np.sort(np.argsort(-errors, kind="stable")[:CLASSES_IN_MATRIX])
    return Confusion([confusion.labels[i] for i in kept], counts[np.ix_(kept, kept)].tolist())


def _errors(answered: "Answered") -> Iterator[dict[str, Any]]:
    rows = answered.most_confident_errors(ERRORS_SHOWN)
    examples = [answered.examples[row] for row in rows]
    attentions = attend(answered.model, answered.encoder, examples) if rows else None
    for place, (row, example) in enumerate(zip(rows, examples, strict=True)):
        yield {
            "id": example.id,
            "pieces": list(_pieces(example, attentions[place].shades if attentions else ())),
            "attended": bool(attentions),
            "gold": answered.gold[row],
            "predicted": answered.predicted[row],
            "confidence": answered.confidence[row],
        }


def _pieces(example: Example, shades: Sequence[tuple[Span, float]]) -> Iterator[Piece]:
    edges = {edge for span in example.spans for edge in span}
    first, last = max(min(edges) - _CONTEXT, 0), min(max(edges) + _CONTEXT, len(example.text))
    edges |= {edge for span, _ in shades for edge in span if first < edge < last}
    shade_from = {start: shade for (start, _), shade in shades}
    for start, end in pairwise(sorted(edges | {first, last})):
        inside = [n for n, span in enumerate(example.spans, 1) if span[0] <= start < span[1]]
        ends = [n for n in inside if example.spans[n - 1][1] == end]
        text = "…" * (0 < first == start) + example.text[start:end]
        text += "…" * (end == last < len(example.text))
        yield Piece(text, inside, ends, shade_from.get(start, 0.0))
