"""Files to examples. The format is recognised from the content."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from capsrel.errors import CapsrelError
from capsrel.files import PathLike
from capsrel.readers.decoding import Line, read_lines, source_name
from capsrel.readers.numeracy import read_numeracy
from capsrel.readers.records import read_records
from capsrel.readers.semeval import SENTENCE, read_marked, read_semeval
from capsrel.readers.text import read_text
from capsrel.records import Example
from capsrel.tasks import MAGNITUDE, RELATION
from capsrel.text.markers import MARKER

FORMATS: dict[str, Callable[[Iterable[Line], bool], Iterator[Example]]] = {
    "semeval": read_semeval,
    "marked": read_marked,
    "text": read_text,
    "numeracy": read_numeracy,
    "records": read_records,
}
_SNIFFED_LINES = 20
_JSON_RECORD = re.compile(r'\s*(?:\[\s*)?\{\s*(?:"\w+":|$)')
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"|\s*\[\s*\]\s*$')


def read_examples(
    path: PathLike, *, task: str | None = None, format: str | None = None, labelled: bool = True
) -> Iterator[Example]:
    """Stream a file's examples. There is at least one, and all are of one task."""
    name = source_name(path)
    lines = read_lines(path)
    head = list(islice(lines, _SNIFFED_LINES))
    if not head:
        raise CapsrelError(f"{name} is empty. Give a file with at least one record.")
    format = format or _recognise(head, task)
    if format not in FORMATS:
        raise CapsrelError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")

    examples = FORMATS[format](chain(head, lines), labelled)
    first = next(examples, None)
    if first is None:
        raise CapsrelError(
            f"{name} holds no entity markers and no numerals. Mark entities with <e1>...</e1> and "
            "<e2>...</e2>, or give lines with numbers in digits."
        )
    if task not in (None, task_of(first)):
        raise CapsrelError(
            f"{name} holds {task_of(first)} data, but {task} data is needed. "
            "Name another file, or a checkpoint or --task that fits this one."
        )
    return chain([first], examples)


def task_of(example: Example) -> str:
    return RELATION.name if len(example.spans) == 2 else MAGNITUDE.name


def _recognise(head: list[Line], task: str | None) -> str:
    start = "".join(line.text[:4096] for line in head)
    if _JSON_START.match(start) or any(_JSON_RECORD.match(line.text) for line in head):
        return "numeracy" if '"offset"' in start.lower() and '"spans"' not in start else "records"
    marked = [line for line in head if MARKER.search(line.text)]
    if any(SENTENCE.fullmatch(line.text) for line in marked):
        return "semeval"
    if {".csv", ".tsv"} & set(Path(head[0].source.lower()).suffixes):
        raise CapsrelError(
            f"{head[0].source} looks like a table, whose ids and labels would be read as text. "
            "Save one text a line, or add --format text or --format marked to read it so."
        )
    return "marked" if marked or task == RELATION.name else "text"
