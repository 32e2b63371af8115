"""Part-of-speech tags from NLTK's perceptron, with the weights that ship in the package."""

import gzip
import json
from functools import cache
from typing import Any

from capsrel.files import ASSETS
from capsrel.text.perceptron import BatchPerceptron

# A tag's place here is its row in every checkpoint: only ever append.
PENN_TAGS = (
    *("#", "$", "''", "(", ")", ",", ".", ":", "``", "CC", "CD", "DT", "EX", "FW", "IN", "JJ"),
    *("JJR", "JJS", "LS", "MD", "NN", "NNP", "NNPS", "NNS", "PDT", "POS", "PRP", "PRP$", "RB"),
    *("RBR", "RBS", "RP", "SYM", "TO", "UH", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "WDT"),
    *("WP", "WP$", "WRB"),
)


def tagger_weights() -> Any:
    """What `recipes/train_tagger.py` wrote, in the form of `PerceptronTagger.encode_json_obj`."""
    return json.loads(gzip.decompress((ASSETS / "tagger.json.gz").read_bytes()))


@cache
def _tagger() -> BatchPerceptron:
    return BatchPerceptron(*tagger_weights())


def tag_sentences(sentences: list[list[str]]) -> list[list[str]]:
    return _tagger().tag(sentences) if sentences else []
