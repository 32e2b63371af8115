"""Consoles on which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import IO

from rich.console import Console
from rich.text import Text

from capsrel.records import Span

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_PIPE_WIDTH = 120


def console(stderr: bool = False, file: IO[str] | None = None) -> Console:
    made = Console(file=file, stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _PIPE_WIDTH
    return made


def safe(text: object) -> str:
    """Control characters replaced one for one, so that offsets hold."""
    return _CONTROL.sub(lambda match: " " if match[0] == "\t" else "�", str(text))


def with_spans(text: str, spans: Sequence[Span], shades: Iterable[tuple[Span, float]] = ()) -> Text:
    """The text with its spans in brackets, and in colour where there is any."""
    edges = [(end, 0, "]") for _, end in spans] + [(start, 1, "[") for start, _ in spans]
    shown = Text(safe(text).replace("\n", " "))
    for (start, end), colour in zip(spans, ("cyan", "magenta"), strict=False):
        shown.stylize(f"bold {colour}", start, end)
    for (start, end), shade in shades:  # from white to orange
        green, blue = round(255 - 115 * shade), round(255 * (1 - shade))
        shown.stylize(f"black on rgb(255,{green},{blue})", start, end)
    for offset, _, bracket in sorted(edges, reverse=True):
        shown = Text.assemble(shown[:offset], bracket, shown[offset:])
    return shown
