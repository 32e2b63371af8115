"""capsrel's own JSON Lines: `text`, `spans`, and optionally `id` and `label`."""

from collections.abc import Iterable, Iterator
from typing import Any

from capsrel.readers.decoding import Line
from capsrel.readers.objects import read_objects
from capsrel.records import Example, Span
from capsrel.tasks import MAGNITUDE


def read_records(lines: Iterable[Line], labelled: bool) -> Iterator[Example]:
    span_count = None
    for count, (line, record) in enumerate(read_objects(lines), 1):
        text, spans, label = record.get("text"), record.get("spans"), record.get("label")
        if not (isinstance(text, str) and isinstance(spans, list) and len(spans) in (1, 2)):
            raise line.fault(
                'A record needs a "text", and one or two "spans" of it. '
                "Convert other JSON layouts to this one."
            )
        span_count = span_count or len(spans)
        if len(spans) != span_count:
            raise line.fault("Relations and numerals are mixed. Give each a file of its own.")
        if label in (None, ""):
            if labelled:
                raise line.fault('This record has no "label". Add one.')
            label = None
        elif span_count == 2:
            label = str(label).strip()
        elif str(label) in map(str, MAGNITUDE.labels):
            label = int(str(label))
        else:
            raise line.fault(f"{label!r} is no magnitude. Use the classes 0 to 7.")
        offsets = tuple(_span(span, text, line) for span in spans)
        yield Example(str(record.get("id", count)), text, offsets, label)


def _span(span: Any, text: str, line: Line) -> Span:
    match span:
        case [int(start) | float(start), int(end) | float(end)] if start % 1 == end % 1 == 0:
            marked = text[int(start) : int(end)]
            # A space at either edge is the usual sign of offsets that have slipped.
            if 0 <= start < end <= len(text) and marked == marked.strip():
                return int(start), int(end)
            problem = f"gives {marked!r}"
        case _:
            problem = "is not two whole numbers"
    raise line.fault(
        f"The span {span} {problem}. Give [start, end] in characters from 0, end exclusive."
    )
