"""Keys and answer files in the SemEval organisers' format: an id, a tab and a label a line."""

import re
from collections.abc import Iterator
from itertools import chain

from capsrel.errors import CapsrelError
from capsrel.files import PathLike
from capsrel.readers import read_examples
from capsrel.readers.decoding import Line, read_lines
from capsrel.text.markers import MARKER

_ANSWER = re.compile(r"([^\t]+)\t\s*([^\t]+)|(\S+)[ ]+([^\t]+)")


def read_answers(path: PathLike) -> Iterator[tuple[Line, str, str]]:
    """Each (line, id, label). A labelled data file, such as TEST_FILE_FULL.TXT, serves too."""
    lines = read_lines(path)
    first = next(lines, None)
    if first is None:
        raise CapsrelError(f"{path} is empty. Each line needs an id, a tab and a label.")
    if MARKER.search(first.text) or first.text.startswith("{"):
        for count, example in enumerate(read_examples(path), 1):
            yield Line(f"{path}'s records", count, ""), example.id, str(example.label)
        return
    for line in chain([first], lines):
        match = _ANSWER.fullmatch(line.text.strip())
        if not match:
            raise line.fault("This is no answer. Each line needs an id, a tab and a label.")
        name, label = (part.strip() for part in match.groups() if part)
        yield line, name, label
