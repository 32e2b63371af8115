"""The SemEval-2010 Task 8 layout, and plain lines with the same markers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from capsrel.errors import CapsrelError
from capsrel.readers.decoding import Line
from capsrel.records import Example
from capsrel.text.markers import MARKER, parse_markers

SENTENCE = re.compile(r'\s*(\S+)(?:[ ]*\t\s*|(?<=\d)[ ]+(?=["“]))(\S.*)')
_LAYOUT = "Each record is an id, a tab and a marked sentence, then its label on the next line."


def read_semeval(lines: Iterable[Line], labelled: bool) -> Iterator[Example]:
    """Records of a sentence, a label (which test files lack) and an optional comment."""
    waiting: tuple[Line, Example] | None = None
    for line in lines:
        text = line.text.strip()
        if text.lower().startswith("comment:") or text.lower() == "comment":
            continue
        if match := SENTENCE.fullmatch(text):
            if "\t" in match[2]:
                raise line.fault(f"This line has a third column. {_LAYOUT}")
            if waiting:
                yield _unlabelled(*waiting, labelled)
            waiting = line, _example(line, match[1], _unquoted(match[2]))
        elif waiting and not MARKER.search(text):
            yield replace(waiting[1], label=text)
            waiting = None
        else:
            raise line.fault(f"This line belongs to no record. {_LAYOUT}")
    if waiting:
        yield _unlabelled(*waiting, labelled)


def read_marked(lines: Iterable[Line], labelled: bool) -> Iterator[Example]:
    """One marked sentence a line, with no label."""
    for line in lines:
        yield _unlabelled(line, _example(line, str(line.number), line.text), labelled)


def _example(line: Line, name: str, marked: str) -> Example:
    try:
        return Example(name, *parse_markers(marked))
    except CapsrelError as error:
        raise line.fault(error) from None


def _unlabelled(line: Line, example: Example, labelled: bool) -> Example:
    if labelled:
        raise line.fault(f"This sentence has no label. {_LAYOUT}")
    return example


def _unquoted(sentence: str) -> str:
    return sentence[1:-1] if sentence[0] in '"“' and sentence[-1] in '"”' else sentence
