"""Rows to records: the header, a title above it, and empty rows. For any kind of table."""

from collections.abc import Container, Iterable, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from capsrel.readers.columns import key, known_names
from capsrel.readers.faults import Line
from capsrel.readers.objects import Objects
from capsrel.readers.options import Reading
from capsrel.text.markers import MARKER

SNIFFED_ROWS = 50
_LONGEST_NAME, _MOST_TITLE_ROWS = 60, 20


class Row(NamedTuple):
    line: Line
    cells: list[str]


def header_strength(cells: Sequence[str], known: Container[str]) -> int:
    """How many cells are names that we know; 0 for a row that cannot be a header."""
    if any(len(cell) > _LONGEST_NAME or MARKER.search(cell) for cell in cells):
        return 0
    return sum(key(cell) in known and cell.count("(") == cell.count(")") for cell in cells)


def table_records(rows: Iterable[Row], reading: Reading) -> Objects:
    """Without a header, the columns are named 1, 2 and so on."""
    filled = (row for row in rows if any(cell.strip() for cell in row.cells))
    head = list(islice(filled, SNIFFED_ROWS))
    if not head:
        return
    place, header = _find_header(head, reading)
    width = _usual_width(head[place:])
    names = _distinct(map(key, header)) if header else [str(n + 1) for n in range(width)]
    for line, cells in chain(head[place:], filled):
        if cells == header:
            continue  # as where two files have been joined
        if any(cell.strip() for cell in cells[len(names) :]):
            cause = f"This row has {len(cells)} cells, and the table has {len(names)} columns."
            reading.faults.add(line, f"{cause} Put quotes round a cell that holds the separator.")
        else:
            yield line, dict[str, Any](zip_longest(names, cells[: len(names)], fillvalue=""))


def _find_header(rows: list[Row], reading: Reading) -> tuple[int, list[str] | None]:
    """Where the records start, and the header. What stands above it is a title."""
    marked = next((i for i, r in enumerate(rows) if any(map(MARKER.search, r.cells))), None)
    above = rows[: min(_MOST_TITLE_ROWS, len(rows) if marked is None else marked)]
    strengths = [header_strength(row.cells, known_names(reading.columns)) for row in above]
    if any(strengths):
        place = max(range(len(above)), key=lambda i: (strengths[i], _filled(above[i])))
        return place + 1, above[place].cells
    if marked:  # under names that we do not know, or none
        *titles, last = rows[:marked]
        later = {cell for row in rows[marked:] for cell in row.cells}
        if all(_filled(row) == 1 for row in titles):
            if _filled(last) == 1:
                return marked, None
            if not any(len(cell.split()) > 3 or cell in later for cell in filter(None, last.cells)):
                return marked, last.cells
    return 0, None


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _usual_width(rows: list[Row]) -> int:
    widths = sorted(max(i for i, c in enumerate(r.cells, 1) if c.strip()) for r in rows)
    return widths[len(widths) // 2] if widths else 0


def _distinct(names: Iterable[str]) -> list[str]:
    """A repeated name gains its column's number, so that neither column hides the other."""
    distinct: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        distinct[f"{name}#{place}" if name in distinct else name] = None
    return list(distinct)
