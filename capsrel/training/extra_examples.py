"""Examples that nobody labelled: pairs taken to be unrelated, and text for a teacher to score."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from capsrel.files import PathLike
from capsrel.readers import read_examples
from capsrel.readers.options import Reading
from capsrel.records import Example, Label, Span
from capsrel.text.pairs import MAX_PAIRS, Proposer, nearest_first, noun_phrases

_SWAPPED_SIDES = ((0,), (1,), (0, 1))
_SAME_ROLE = 0.5  # the share of swaps that take the new entity from an example of the same label


def negatives(
    examples: Sequence[Example], count: int, null: Label, rng: random.Random
) -> list[Example]:
    """Other pairs of nouns in the same sentences. Neighbours are often related, so none is used."""
    marked: dict[str, list[tuple[Span, ...]]] = defaultdict(list)
    for example in examples:
        marked[example.text].append(example.spans)
    pairs = [
        Example("negative", text, pair, null)
        for text, nouns in zip(marked, noun_phrases(list(marked)), strict=True)
        for pair in islice(nearest_first(nouns, least_gap=2), MAX_PAIRS)
        if not any(all(_meets(noun, spans) for noun in pair) for spans in marked[text])
    ]
    drawn = rng.sample(pairs, min(count, len(pairs)))
    if any(example.spans[1] < example.spans[0] for example in examples):  # then both orders occur
        drawn[::2] = [replace(pair, spans=pair.spans[::-1]) for pair in drawn[::2]]
    return drawn


def swaps(examples: Sequence[Example], each: int, rng: random.Random) -> Iterator[Example]:
    """Copies with one entity or both replaced by another example's. Their label is unknown."""
    by_label = defaultdict(list)
    for example in examples:
        by_label[example.label].append(example)
    for example in examples:
        if _meets(example.spans[0], example.spans[1:]):
            continue
        for _ in range(each):
            copy = Example("swap", example.text, example.spans)
            donors = by_label[example.label] if rng.random() < _SAME_ROLE else examples
            for side in rng.choice(_SWAPPED_SIDES):
                copy = with_entity(copy, side, rng.choice(donors).span_text(side))
            yield copy


def with_entity(example: Example, side: int, name: str) -> Example:
    start, end = example.spans[side]
    shift = len(name) - (end - start)
    spans = [(a + shift, b + shift) if a >= end else (a, b) for a, b in example.spans]
    spans[side] = start, start + len(name)
    return Example(example.id, example.text[:start] + name + example.text[end:], tuple(spans))


def unlabelled(path: PathLike, task: str) -> Iterator[Example]:
    """A file in any format. Prose gives its noun pairs, or its numerals."""
    reading = Reading(task=task, labelled=False, pairs=Proposer())
    return (replace(example, label=None) for example in read_examples(path, reading))


def _meets(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
