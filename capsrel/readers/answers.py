"""Keys and answer files in the SemEval organisers' format: an id, a tab and a label a line."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from capsrel.errors import CapsrelError
from capsrel.files import PathLike
from capsrel.readers import read_examples
from capsrel.readers.decoding import Line, read_lines
from capsrel.text.markers import MARKER

_LAYOUT = "Each line needs an id, a tab and a label."
_LABEL = r'\s*"?([^\t"]*[^\s"])"?\s*'
_TABBED = re.compile(rf"{_LABEL}\t{_LABEL}")
_UNTABBED = re.compile(rf'\s*"?([^\s",;]+)"?[ ,;]{_LABEL}')
_SNIFFED_LINES = 20


def read_answers(path: PathLike) -> Iterator[tuple[Line, str, str]]:
    """Each (line, id, label). A labelled data file, such as TEST_FILE_FULL.TXT, serves too."""
    lines = read_lines(path)
    head = list(islice(lines, _SNIFFED_LINES))
    if not head:
        raise CapsrelError(f"{path} is empty. {_LAYOUT}")
    if MARKER.search(head[0].text) or head[0].text.startswith("{"):
        for count, example in enumerate(read_examples(path), 1):
            yield Line(f"{path}'s records", count, ""), example.id, str(example.label)
        return

    # One separator for the whole file, so that a title is not taken for an answer.
    answer = _TABBED if any("\t" in line.text.strip() for line in head) else _UNTABBED
    for line in chain(head, lines):
        if not (match := answer.fullmatch(line.text)):
            raise line.fault(f"This is no answer. {_LAYOUT}")
        if line is not head[0] or match[1].lower() != "id":
            yield line, match[1], match[2]
