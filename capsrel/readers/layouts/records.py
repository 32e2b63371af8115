"""capsrel's own JSON Lines: `text`, `spans`, and optionally `id` and `label`."""

from collections.abc import Iterator
from typing import Any

from capsrel.errors import CapsrelError
from capsrel.readers.layouts.record import Record
from capsrel.readers.offsets import shown
from capsrel.records import Example, Label, Span
from capsrel.tasks import MAGNITUDE


def records(record: Record) -> Iterator[Example]:
    spans = record.fields.get("spans")
    if not (isinstance(spans, list) and len(spans) in (1, 2)):
        raise CapsrelError('A record needs a "text", and one or two "spans" of it. Add them.')
    label: Label | None = record.label
    if label is not None and len(spans) == 1:
        if str(label) not in map(str, MAGNITUDE.labels):
            raise CapsrelError(f"{shown(label)} is no magnitude. Use the classes 0 to 7.")
        label = int(label)
    yield Example(record.id, record.text, tuple(_span(span, record.text) for span in spans), label)


def _span(span: Any, text: str) -> Span:
    match span:
        case [int(start) | float(start), int(end) | float(end)] if start % 1 == end % 1 == 0:
            marked = text[int(start) : int(end)]
            # A space at either edge is the usual sign of offsets that have slipped.
            if 0 <= start < end <= len(text) and marked == marked.strip():
                return int(start), int(end)
            problem = f"gives {shown(marked)}"
        case _:
            problem = "is not two whole numbers"
    raise CapsrelError(
        f"The span {shown(span)} {problem}. Give [start, end] in characters from 0, end exclusive."
    )
