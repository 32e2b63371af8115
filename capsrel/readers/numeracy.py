"""Numeracy-600K's JSON: a text, and a numeral's offset and length in it."""

from collections.abc import Iterable, Iterator
from typing import Any

from capsrel.errors import CapsrelError
from capsrel.readers.decoding import Line
from capsrel.readers.objects import read_objects
from capsrel.records import Example
from capsrel.tasks import MAGNITUDE
from capsrel.text.notation import magnitude, read_number

_TEXT_KEYS = ("title", "text", "comment", "headline")


def read_numeracy(lines: Iterable[Line], labelled: bool) -> Iterator[Example]:
    for count, (line, record) in enumerate(read_objects(lines), 1):
        name = str(record.get("id", count))
        try:
            yield _example(name, {key.lower(): value for key, value in record.items()})
        except CapsrelError as error:
            raise line.fault(f"Record {name} {error}") from None


def _example(name: str, record: dict[str, Any]) -> Example:
    text = next((record[key] for key in _TEXT_KEYS if isinstance(record.get(key), str)), None)
    if text is None:
        raise CapsrelError(
            "has no text. Numeracy-600K's market comments are released without theirs, which "
            'Refinitiv owns: join it by UNIQUE_STORY_INDEX, under the key "text".'
        )
    start, length = _whole(record, "offset"), _whole(record, "length")
    numeral = text[start : start + length]
    written = read_number(numeral)
    stated = record.get("number", numeral)
    agrees = stated == numeral or (written is not None and stated == float(written.value))
    if not agrees or len(numeral) != length or not any(map(str.isdigit, numeral)):
        raise CapsrelError(
            f"has {numeral!r} at offset {start}, not its numeral. Offsets count characters from 0."
        )
    # The published class stands even where our reading of the numeral would differ.
    derived = written and "magnitude" not in record
    label = magnitude(written.value) if written and derived else _whole(record, "magnitude")
    if label not in MAGNITUDE.labels:
        raise CapsrelError(f"has magnitude {label}. Use the classes 0 to 7.")
    return Example(name, text, ((start, start + length),), label)


def _whole(record: dict[str, Any], key: str) -> int:
    digits = str(record.get(key)).strip().removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 9:
        raise CapsrelError(f'has no usable "{key}". Give it as a whole number.')
    return int(digits)
