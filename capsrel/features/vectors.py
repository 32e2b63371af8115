"""The table of pretrained vectors that a checkpoint keeps."""

from collections import Counter
from collections.abc import Container
from itertools import chain, islice

import numpy as np

from capsrel.errors import CapsrelError, warn
from capsrel.features.vector_sources import read_vectors
from capsrel.features.vocabulary import MIN_COUNT, RESERVED, TARGET_ID, Vocabulary, forms

VECTOR_LENGTH = 6.0  # the same for every word, so that no source needs its own learning rate
_WORDS_PER_DIMENSION = 10  # fewer give no trustworthy covariance


def build_table(
    source: str, training_words: Counter[str], size: int, seed: int
) -> tuple[Vocabulary, np.ndarray]:
    """Float16 vectors for the training words, then for common words until there are `size`.

    Text to come will hold words that training never saw. Which of them to keep is decided by
    their frequency in English, and after that by the source's own order, never by dev or test.
    """
    from wordfreq import top_n_list

    common = top_n_list("en", 2 * size)
    training_forms = [form for word in training_words for form in forms(word)]
    found = _collect(source, {*training_forms, *common}, size, seed)
    known = [form for form in dict.fromkeys(training_forms) if form in found]
    covered = sum(count for word, count in training_words.items() if word in found)
    if not known:
        raise CapsrelError(f"{source} has no vector for any training word. Give other vectors.")
    if covered < training_words.total() / 2:
        warn(f"{source} has vectors for less than half of the training text.")

    ranked = dict.fromkeys(word for word in chain(known, common, found) if word in found)
    words = list(islice(ranked, max(size, len(known))))
    # A word that recurs in training but has no vector gets a random one, so that it still counts.
    specialist = [
        word
        for word, count in training_words.most_common(size)
        if count >= MIN_COUNT and not any(form in found for form in forms(word))
    ]
    vectors = _spread(_rescaled(np.array([found[word] for word in words], np.float32)))
    shape = len(RESERVED) + len(words) + len(specialist), vectors.shape[1]
    table = np.random.default_rng(seed).standard_normal(shape, np.float32)
    table[:TARGET_ID] = 0
    table[len(RESERVED) : len(RESERVED) + len(words)] = vectors
    return Vocabulary(words + specialist), _rescaled(table).astype(np.float16)


def _rescaled(vectors: np.ndarray) -> np.ndarray:
    vectors *= VECTOR_LENGTH / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return vectors


def _spread(vectors: np.ndarray) -> np.ndarray:
    """Centre, and whiten half-way, so that a few strong directions do not drown the rest."""
    if len(vectors) < _WORDS_PER_DIMENSION * vectors.shape[1]:
        return vectors
    vectors -= vectors.mean(0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    return vectors @ (axes * variances.clip(min=1e-4 * variances.max() + 1e-12) ** -0.25 @ axes.T)


def _collect(source: str, wanted: Container[str], head: int, seed: int) -> dict[str, np.ndarray]:
    """The wanted words and the first `head`, lower-cased: "apple" beats "Apple" beats "APPLE"."""
    found: dict[str, np.ndarray] = {}
    casing: dict[str, tuple[bool, bool]] = {}
    for index, (spelling, vector) in enumerate(read_vectors(source, seed)):
        word = spelling.lower()
        if index < head or word in wanted or word in found:
            rank = (spelling != word, spelling != word.capitalize())
            if word not in found or rank < casing[word]:
                found[word], casing[word] = _parsed(vector, spelling, source), rank
    return found


def _parsed(vector: np.ndarray | str, word: str, source: str) -> np.ndarray:
    try:
        numbers = np.array(vector.split() if isinstance(vector, str) else vector, np.float16)
        if np.isfinite(numbers).all():
            return numbers
    except ValueError:
        pass
    raise CapsrelError(
        f"{source}: what follows {word!r} is not a vector. Repair that line; or, to train vectors "
        f"on a text, use --vectors skipgram:{source}."
    )
