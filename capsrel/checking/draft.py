"""A document with its quantities and sentences, found once for all the rules."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from capsrel.document import Document, Heading, Paragraph, Span, Table
from capsrel.text.notation import SPACES
from capsrel.text.quantities import Quantity, find_quantities, in_one_notation
from capsrel.text.sentences import sentence_spans

_Result = TypeVar("_Result")


class Sentence(NamedTuple):
    span: Span
    block: Heading | Paragraph
    quantities: list[Quantity]


@dataclass(frozen=True, eq=False)
class Draft:
    """It hashes by identity, so a rule may keep an index of it in a `WeakKeyDictionary`."""

    document: Document
    quantities: list[Quantity] = field(repr=False)
    sources: tuple["Draft", ...] = ()

    @classmethod
    def of(cls, document: Document, sources: Iterable["Draft"] = ()) -> "Draft":
        found = [one for block in document.blocks for one in _quantities(document.text, block)]
        return cls(document, found, tuple(sources))

    @cached_property
    def text(self) -> str:
        """The document's text with no-break and thin spaces made plain, for the rules' patterns."""
        text = self.document.text
        for space in SPACES[1:]:
            text = text.replace(space, " ")
        return text

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The sentences of the headings and paragraphs, in order. A table has none."""
        sentences = []
        for block in self.document.blocks:
            if not isinstance(block, Table):
                offset, end = block.span
                for start, stop in sentence_spans(self.document.text[offset:end]):
                    span = offset + start, offset + stop
                    sentences.append(Sentence(span, block, self.within(span)))
        return sentences

    def within(self, span: Span) -> list[Quantity]:
        """The quantities whose numerals start in a span."""
        start, end = span
        return self.quantities[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    @cached_property
    def _starts(self) -> list[int]:
        return [quantity.start for quantity in self.quantities]


def once_per_draft(function: Callable[[Draft], _Result]) -> Callable[[Draft], _Result]:
    """Keep a result for as long as its draft lives. The result must not refer to the draft."""
    results: WeakKeyDictionary[Draft, _Result] = WeakKeyDictionary()

    @wraps(function)
    def kept(draft: Draft) -> _Result:
        if draft not in results:
            results[draft] = function(draft)
        return results[draft]

    return kept


def _quantities(text: str, block: Heading | Paragraph | Table) -> list[Quantity]:
    """Search a heading or a paragraph whole, and a table a cell at a time."""
    if not isinstance(block, Table):
        return find_quantities(text, *block.span)
    cells = (cell for row in block.rows for cell in row if cell[0] < cell[1])
    return in_one_notation([one for cell in cells for one in find_quantities(text, *cell)])
