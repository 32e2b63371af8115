"""Numeracy-600K's JSON: a text, and a numeral's offset and length in it."""

from collections.abc import Iterator

from capsrel.errors import CapsrelError
from capsrel.readers.layouts.record import Record, checked_text
from capsrel.readers.offsets import shown
from capsrel.records import Example
from capsrel.tasks import MAGNITUDE
from capsrel.text.notation import magnitude, read_number

_TEXT_KEYS = ("title", "text", "comment", "headline")


def numeracy(record: Record) -> Iterator[Example]:
    fields = record.fields
    keys = [record.columns["text"]] if "text" in record.columns else _TEXT_KEYS
    found = next((fields[key] for key in keys if isinstance(fields.get(key), str)), None)
    if found is None:
        raise CapsrelError(
            f"Record {record.id} has no text. Numeracy-600K's market comments are released without "
            'theirs, which Refinitiv owns: join it by UNIQUE_STORY_INDEX, under the key "text".'
        )
    text, start, length = checked_text(found), record.whole("offset"), record.whole("length")
    numeral = text[start : start + length]
    written = read_number(numeral)
    stated = fields.get("number", numeral)
    agrees = stated == numeral or (written is not None and stated == float(written.value))
    if not agrees or len(numeral) != length or not any(map(str.isdigit, numeral)):
        raise CapsrelError(
            f"Record {record.id} has {shown(numeral)} at offset {start}, not its numeral. "
            "Offsets count characters from 0."
        )
    # The published class stands even where our reading of the numeral would differ.
    derived = written and "magnitude" not in fields
    label = magnitude(written.value) if written and derived else record.whole("magnitude")
    if label not in MAGNITUDE.labels:
        raise CapsrelError(f"Record {record.id} has magnitude {label}. Use the classes 0 to 7.")
    yield Example(record.id, text, ((start, start + length),), label)
