"""JSON objects, from an array or from JSON Lines, each with the line that it starts on."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from capsrel.readers.decoding import Line

_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_MOST_LINES = 200  # of one pretty-printed object


def read_objects(lines: Iterable[Line]) -> Iterator[tuple[Line, dict[str, Any]]]:
    """One object at a time, so that a 100 MB array never exists as Python objects."""
    decode = json.JSONDecoder().raw_decode
    unfinished: list[Line] = []
    for line in lines:
        text = "".join(part.text for part in unfinished) + line.text
        position = _next_object(text, 0)
        while position < len(text):
            first = unfinished[0] if unfinished else line
            try:
                content, end = decode(text, position)
            except (ValueError, RecursionError) as error:
                cut_short = isinstance(error, json.JSONDecodeError) and error.pos == len(text)
                if len(unfinished) > _MOST_LINES:
                    raise _invalid(first, f"a record has over {_MOST_LINES} lines") from None
                if not cut_short:
                    raise _invalid(first, getattr(error, "msg", "too large")) from None
                unfinished.append(line if unfinished else line._replace(text=text[position:]))
                break
            if not isinstance(content, dict):
                raise _invalid(first, "a record must be an object")
            yield first, content
            unfinished = []
            position = _next_object(text, end)
    if unfinished:
        raise _invalid(unfinished[0], "the file ends inside this record")


def _next_object(text: str, position: int) -> int:
    gap = _BETWEEN_OBJECTS.match(text, position)
    assert gap is not None
    return gap.end()


def _invalid(line: Line, cause: str) -> Exception:
    return line.fault(f"The JSON cannot be read ({cause}). Repair or remove the record.")
