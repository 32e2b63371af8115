"""From what a file says of an entity to its true span. Whatever can be checked, is."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, islice
from typing import Any, NamedTuple

from capsrel.errors import CapsrelError
from capsrel.example import Span
from capsrel.text.words import cuts_a_word, plain_quotes

_ASTRAL = "[\U00010000-\U0010ffff]"
_BEFORE_ACCENT = ".(?=[\u0300-\u036f])"
_BRACKETS = dict(zip(("-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"), "()[]{}", strict=True))


class Mention(NamedTuple):
    start: int
    end: int
    name: str | None = None


class MisplacedError(CapsrelError):
    def __init__(self, mention: Mention, message: str) -> None:
        super().__init__(message)
        self.mention = mention


def whole_number(value: Any, what: str) -> int:
    digits = str(value).strip().removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 9:
        raise CapsrelError(f"{what} is {shown(value)}. Give a whole number, from 0.")
    return int(digits)


def shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) < 60 else f"{text[:56]}..."


def locate(text: str, mentions: Sequence[Mention], from_a_browser: bool = False) -> list[Span]:
    """Convert mentions to character spans, by whichever way of counting fits them best.

    A tool that runs in a browser counts UTF-16 units, so for it they win a tie.
    """

    def fit(spans: list[Span]) -> tuple[int, int]:
        checked = [(span, name) for span, (_, _, name) in zip(spans, mentions, strict=True)]
        possible = [(span, name) for span, name in checked if _agrees(text, span, name)]
        whole = sum(name is not None or _on_word_edges(text, span) for span, name in possible)
        return len(possible), whole

    named = all(mention.name is not None for mention in mentions)
    ways = _ways_of_counting(text, may_be_units=named, likely_units=from_a_browser)
    readings = ([(at(m.start), at(m.end)) for m in mentions] for at in ways)
    spans = max(readings, key=fit)
    for span, mention in zip(spans, mentions, strict=True):
        start, end, name = mention
        if not _agrees(text, span, name):
            raise MisplacedError(
                mention,
                f"Characters {start} to {end} are {shown(text[slice(*span)])}"
                + ("" if name is None else f", not {shown(name)}")
                + f", in a text of {len(text)}. Count from 0, and leave out the end.",
            )
    return [trimmed(text, span) for span in spans]


def find_name(text: str, name: str, role: str) -> Span:
    """Find the one place where an entity's name stands in the text as a whole word."""
    pattern = f"(?=({re.escape(plain_quotes(name))}))"
    for flags in (0, re.IGNORECASE):
        places = (match.span(1) for match in re.finditer(pattern, plain_quotes(text), flags))
        spans = list(islice((span for span in places if _on_word_edges(text, span)), 2))
        if len(spans) == 1:
            return spans[0]
        if spans:
            raise CapsrelError(
                f"The {role} {shown(name)} stands more than once in the text. "
                f"Give its first character's place, from 0, in a {role}_offset column."
            )
    raise CapsrelError(f"The {role} {shown(name)} is not a whole word of the text. Correct it.")


class Tokens:
    """A text made of tokens, with a space between each two."""

    def __init__(self, tokens: Any) -> None:
        if not isinstance(tokens, list | tuple) or not all(isinstance(t, str) for t in tokens):
            raise CapsrelError("The tokens are not a list of strings. Give them as one.")
        words = [_BRACKETS.get(token) or str(token) for token in tokens]
        self.text = " ".join(words)
        self._starts = [0, *accumulate(len(word) + 1 for word in words)]

    def extent(self, first: int, after: int) -> Span:
        """Where a run of tokens lies, be it empty or blank."""
        return self._starts[first], max(self._starts[after] - 1, self._starts[first])

    def span(self, first: int, after: int, name: str | None = None) -> Span:
        if not first < after < len(self._starts):
            raise CapsrelError(
                f"An entity runs from token {first} up to {after}, of {len(self._starts) - 1}. "
                "Check whether the format's end is inclusive."
            )
        start, end = trimmed(self.text, self.extent(first, after))
        if name is not None and not _same_words(self.text[start:end], name):
            raise CapsrelError(
                f"Tokens {first} up to {after} are {shown(self.text[start:end])}, not "
                f"{shown(name)}. Count from 0, and check whether the format's end is inclusive."
            )
        return start, end


def trimmed(text: str, span: Span) -> Span:
    marked = text[slice(*span)]
    if not marked.strip():
        raise CapsrelError("An entity holds no text. Correct its offsets.")
    return span[1] - len(marked.lstrip()), span[0] + len(marked.rstrip())


def _ways_of_counting(
    text: str, may_be_units: bool, likely_units: bool
) -> Iterator[Callable[[int], int]]:
    """Characters and UTF-16 units, the likelier first; then either as the text once stood.

    It may have had other line ends, or one character for a letter with its accent.
    """
    astral, crlf, lf, accented = (
        [match.start() for match in re.finditer(pattern, text)]
        for pattern in (_ASTRAL, "\r\n", "(?<!\r)\n", _BEFORE_ACCENT)
    )
    characters: list[tuple[int, int]] = []
    units = [(at, 1) for at in astral] if may_be_units or likely_units else []
    bases = [characters, units] if units else [characters]
    earlier = [[(at, -1) for at in crlf], [(at, 1) for at in lf], [(at, -1) for at in accented]]
    for changes in [[], *filter(None, earlier)]:
        for base in reversed(bases) if likely_units else bases:
            yield _recounting(sorted(base + changes))


def _recounting(oddities: list[tuple[int, int]]) -> Callable[[int], int]:
    """Build a map to true offsets, from each odd character's place and its extra count."""
    drifts = [0, *accumulate(extra for _, extra in oddities)]
    counted_at = [at + drift for (at, _), drift in zip(oddities, drifts, strict=False)]
    return lambda offset: offset - drifts[bisect_left(counted_at, offset)]


def _agrees(text: str, span: Span, name: str | None) -> bool:
    if not 0 <= span[0] < span[1] <= len(text) or text[slice(*span)].isspace():
        return False
    return name is None or _spelling(text[slice(*span)]) == _spelling(name)


def _on_word_edges(text: str, span: Span) -> bool:
    start, end = span
    return not (cuts_a_word(text, start) or cuts_a_word(text, end) or text[start].isspace())


def _spelling(name: str) -> str:
    return "".join(plain_quotes(name).replace("\\n", "").casefold().split())


def _same_words(tokens: str, name: str) -> bool:
    """Whether tokens spell a name, though they be lemmas ("city" for "cities") or split finer."""
    name = " ".join(_BRACKETS.get(word.upper(), word) for word in name.split())
    ours, theirs = (re.findall(r"\w+", text.casefold()) for text in (tokens, name))
    if "".join(ours) == "".join(theirs):
        return True
    return len(ours) == len(theirs) and all(
        a[0] == b[0] and SequenceMatcher(None, a[:40], b[:40]).ratio() >= 0.6
        for a, b in zip(ours, theirs, strict=True)
    )
