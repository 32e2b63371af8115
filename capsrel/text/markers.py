"""`<e1>` and `<e2>` markers, to and from character spans."""

import re

from capsrel.errors import CapsrelError
from capsrel.records import Span

MARKER = re.compile(r"<\s*(/?)\s*e([12])\s*>", re.IGNORECASE)
_HOW = "Mark each entity once, as in: The <e1>fire</e1> began with a <e2>spark</e2>."


def parse_markers(marked: str) -> tuple[str, tuple[Span, ...]]:
    """The sentence without its markers, and the spans of e1 and e2, which may nest or overlap."""
    text = ""
    offsets: dict[str, int] = {}
    consumed = 0
    for match in MARKER.finditer(marked):
        text += marked[consumed : match.start()]
        consumed = match.end()
        marker = f"<{match[1]}e{match[2]}>"
        if marker in offsets:
            raise CapsrelError(f"{marker} appears twice. {_HOW}")
        offsets[marker] = len(text)
    text += marked[consumed:]
    return text, (_span(text, offsets, "e1"), _span(text, offsets, "e2"))


def _span(text: str, offsets: dict[str, int], name: str) -> Span:
    start, end = offsets.get(f"<{name}>"), offsets.get(f"</{name}>")
    if start is None:
        raise CapsrelError(f"There is no <{name}> marker. {_HOW}")
    if end is None or end < start:
        raise CapsrelError(f"<{name}> is never closed. Put </{name}> after the entity.")
    entity = text[start:end]
    if not entity.strip():
        raise CapsrelError(f"<{name}></{name}> holds no text. {_HOW}")
    return end - len(entity.lstrip()), start + len(entity.rstrip())
