"""One text a line; each numeral is an example, and is its own label."""

from collections.abc import Iterable, Iterator

from capsrel.readers.decoding import Line
from capsrel.records import Example
from capsrel.text.analysis import numeral_examples


def read_text(lines: Iterable[Line], labelled: bool) -> Iterator[Example]:
    for line in lines:
        yield from numeral_examples(str(line.number), line.text)
