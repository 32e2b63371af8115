"""capsrel's own JSON Lines: `text`, `spans`, and optionally `id` and `label`."""

from collections.abc import Iterable, Iterator
from typing import Any

from capsrel.readers.decoding import Line
from capsrel.readers.objects import read_objects
from capsrel.records import Example
from capsrel.tasks import MAGNITUDE


def read_records(lines: Iterable[Line], labelled: bool) -> Iterator[Example]:
    span_count = None
    for count, (line, record) in enumerate(read_objects(lines), 1):
        text, spans, label = record.get("text"), record.get("spans"), record.get("label")
        if not isinstance(text, str) or not _are_spans(spans, text):
            raise line.fault(
                'A record needs a "text", and one or two "spans" of it as [start, end] in '
                "characters. Other JSON layouts must be converted to this one."
            )
        assert isinstance(spans, list)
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
        yield Example(str(record.get("id", count)), text, tuple(map(tuple, spans)), label)


def _are_spans(spans: Any, text: str) -> bool:
    def is_span(span: Any) -> bool:
        match span:
            case [int(start), int(end)]:
                return 0 <= start < end <= len(text) and not text[start:end].isspace()
        return False

    return isinstance(spans, list) and len(spans) in (1, 2) and all(map(is_span, spans))
