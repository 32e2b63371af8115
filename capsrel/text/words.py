"""Penn Treebank tokens that keep their offsets and never straddle an entity's edge."""

from collections.abc import Callable, Iterable
from functools import cache

from capsrel.records import Span

# One character for one, so that offsets hold.
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_TREEBANK_QUOTES = ("``", "''")


@cache
def _treebank() -> Callable[[str], list[str]]:
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer().tokenize


def word_spans(text: str, entities: Iterable[Span] = ()) -> list[Span]:
    """The offsets of each token of a sentence."""
    plain = text.translate(_PLAIN_QUOTES)
    edges = sorted({edge for entity in entities for edge in entity})
    spans = []
    end = 0
    for token in _treebank()(plain):
        while plain[end].isspace():
            end += 1
        start = end
        rewritten = token in _TREEBANK_QUOTES and plain[start] == '"'
        end += 1 if rewritten else len(token)
        for edge in edges:
            if start < edge < end:
                spans.append((start, edge))
                start = edge
        spans.append((start, end))
    return spans


def words_at(text: str, spans: Iterable[Span]) -> list[str]:
    plain = text.translate(_PLAIN_QUOTES)
    return [plain[start:end] for start, end in spans]
