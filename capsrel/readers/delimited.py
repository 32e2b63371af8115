"""CSV and its kin, as rows that know their line. pandas' reader cannot name a bad row's."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from capsrel import limits
from capsrel.readers.columns import known_names
from capsrel.readers.decoding import TextFile
from capsrel.readers.faults import Faults, Line
from capsrel.readers.options import Reading
from capsrel.readers.tables import SNIFFED_ROWS, Row, header_strength
from capsrel.text.markers import MARKER

DELIMITERS = "\t;|,"  # in order of preference, since text is full of commas
_DIRECTION = re.compile(r"\(e[12],e[12]\)")


def named_as_a_table(file: TextFile) -> bool:
    return bool({".csv", ".tsv"} & set(Path(file.name.lower()).suffixes))


def find_delimiter(file: TextFile, reading: Reading, is_table: bool) -> str | None:
    """The one that gives a header, or else that parts marked sentences from their labels."""
    merits = {}
    for delimiter in DELIMITERS:
        rows = _first_rows(file, delimiter)
        strengths = _strengths(rows, reading)
        strength = max(strengths, default=0)
        body = rows[strengths.index(strength) :] if strength else _marked(rows) or rows
        [(width, count)] = Counter(map(len, body)).most_common(1) or [(0, 0)]
        even = width > 1 and 2 * count > len(body)
        parts_labels = _parts_labels(_marked(rows), delimiter)
        if strength and (even or strength > 1 or is_table):
            merits[delimiter] = strength, True, count
        elif even and (parts_labels or is_table):
            merits[delimiter] = 0, parts_labels, count
    lone_column = "\t" if is_table else None  # whose commas are text
    return max(merits, key=merits.__getitem__) if merits else lone_column


def has_header(file: TextFile, delimiter: str, reading: Reading) -> bool:
    return any(_strengths(_first_rows(file, delimiter), reading))


def read_rows(file: TextFile, delimiter: str, faults: Faults) -> Iterator[Row]:
    return _split(file.lines(faults, blank_too=True), delimiter, faults)


def _first_rows(file: TextFile, delimiter: str) -> list[list[str]]:
    lines = (Line(file.name, 0, text) for text in file.first_lines[:SNIFFED_ROWS])
    return [row.cells for row in _split(lines, delimiter, _Tolerant()) if any(row.cells)]


def _strengths(rows: list[list[str]], reading: Reading) -> list[int]:
    """Of the rows that could be a header of several columns: those above any marked sentence."""
    known, above = known_names(reading.columns), takewhile(lambda row: not _marked([row]), rows)
    return [header_strength(row, known) if len(row) > 1 else 0 for row in above]


def _marked(rows: list[list[str]]) -> list[list[str]]:
    return [row for row in rows if any(MARKER.search(cell) for cell in row)]


def _parts_labels(rows: list[list[str]], delimiter: str) -> bool:
    """In prose, a space follows each comma, and commas fall between the markers too."""
    parted = [
        row
        for row in rows
        if len(row) > 1
        and sum(bool(MARKER.search(cell)) for cell in row) == 1
        and (delimiter == "\t" or not any(cell.startswith(" ") for cell in row[1:]))
        and (delimiter == "\t" or not re.search(r"\d,\d{3}\b", delimiter.join(row)))
    ]
    return 2 * len(parted) > len(rows)


class _Tolerant(Faults):
    def add(self, *_: object, **__: object) -> None:
        """A wrong guess at the delimiter is no fault of the file's."""


def _split(lines: Iterable[Line], delimiter: str, faults: Faults) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_LENGTH))
    remaining, unread = iter(lines), deque[Line]()
    width = 0

    def take() -> Line | None:
        return unread.popleft() if unread else next(remaining, None)

    def texts(taken: list[Line]) -> Iterator[str]:
        yield _tidy(taken[0].text, delimiter) + "\n"
        size = 0
        while size <= limits.LINE_LENGTH and (line := take()):
            taken.append(line)
            if delimiter == "\t" and width > 1 and _is_whole_row(taken, width):
                return
            size += len(line.text) + 1
            yield line.text + "\n"

    while line := take():
        cells, taken = line.text.split(delimiter), [line]
        if '"' in line.text:
            try:
                cells = next(csv.reader(texts(taken), delimiter=delimiter, strict=True))
            except csv.Error:
                unread.extendleft(reversed(taken[1:]))
                if delimiter != "\t":  # between tabs, quotes are often plain text
                    faults.add(line, 'A quoted cell is not closed. Write a quote in it as "".')
                    continue
        elif "“" in line.text:
            cells = _between_curly_quotes(line.text, delimiter, width) or cells
        if delimiter == "," and _DIRECTION.search(line.text):
            cells = _with_whole_directions(cells)
        width = width if width > 1 else len(cells)
        yield Row(line, cells)


def _with_whole_directions(cells: list[str]) -> list[str]:
    """People seldom think to quote Cause-Effect(e1,e2)."""
    joined = cells[:1]
    for cell in cells[1:]:
        if _DIRECTION.fullmatch(f"{joined[-1][-3:]},{cell[:3]}"):
            joined[-1] += f",{cell}"
        else:
            joined.append(cell)
    return joined


def _tidy(text: str, delimiter: str) -> str:
    """Without the spaces that people type before a quoted cell, or after the last."""
    parts = text.split('"')
    for outside in range(0, len(parts), 2):
        bare = parts[outside].rstrip(" ")
        last = outside == len(parts) - 1
        if (not bare and outside in (0, len(parts) - 1)) or (bare.endswith(delimiter) and not last):
            parts[outside] = bare
    return '"'.join(parts)


def _is_whole_row(taken: list[Line], width: int) -> bool:
    """Whether a quote that seemed to open a cell of several lines was only text."""
    return taken[0].text.count("\t") == taken[-1].text.count("\t") == width - 1


def _between_curly_quotes(text: str, delimiter: str, width: int) -> list[str] | None:
    """For a row whose quotes a word processor has curled. Elsewhere they are text."""
    try:
        cells = next(csv.reader([re.sub("[“”]", '"', text)], delimiter=delimiter, strict=True))
    except csv.Error:
        return None
    plain = text.split(delimiter)
    all_quoted = len(plain) > 1 and all(c.startswith("“") or c.isdigit() for c in plain)
    return cells if all_quoted or width != len(plain) > len(cells) else None
