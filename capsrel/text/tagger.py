"""Part-of-speech tags from NLTK's perceptron, with the weights that ship in the package."""

import gzip
import json
from functools import cache
from typing import Any

from capsrel.files import ASSETS

# A tag's place here is its row in every checkpoint: only ever append.
PENN_TAGS = (
    *("#", "$", "''", "(", ")", ",", ".", ":", "``", "CC", "CD", "DT", "EX", "FW", "IN", "JJ"),
    *("JJR", "JJS", "LS", "MD", "NN", "NNP", "NNPS", "NNS", "PDT", "POS", "PRP", "PRP$", "RB"),
    *("RBR", "RBS", "RP", "SYM", "TO", "UH", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "WDT"),
    *("WP", "WP$", "WRB"),
)


@cache
def _tagger() -> Any:
    from nltk.tag.perceptron import PerceptronTagger

    tagger = PerceptronTagger(load=False)
    content = gzip.decompress((ASSETS / "tagger.json.gz").read_bytes())
    tagger.model.weights, tagger.tagdict, tags = json.loads(content)
    tagger.classes = tagger.model.classes = set(tags)
    return tagger


def tag_sentences(sentences: list[list[str]]) -> list[list[str]]:
    return [[tag for _, tag in _tagger().tag(words)] for words in sentences]
