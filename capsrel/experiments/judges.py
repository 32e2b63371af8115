"""Verdicts without a detector: from the numeral alone, or from a magnitude model."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from capsrel.features.channels import numeral_shape
from capsrel.text.distortion import Distortion
from capsrel.text.notation import read_number

# The magnitude classes' edges in log10. The two open classes are taken to be two decades wide.
_EDGES = np.array([-2.0, 0, 1, 2, 3, 4, 5, 6, 8])
_CANDIDATE_CUTS = 40


def judge_alone(
    numerals: Sequence[str], training: Mapping[str, int], distortion: Distortion
) -> np.ndarray:
    """The baseline: boosted trees that see a numeral's value and digits, and never its text.

    They learn from the model's own training amounts, distorted in the same way.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier

    triples = [(t, count) for text, count in training.items() if (t := distortion.triple(text))]
    if not triples:
        return np.ones(len(numerals), int)
    trees = HistGradientBoostingClassifier(early_stopping=False, min_samples_leaf=5, random_state=0)
    trees.fit(
        shapes([numeral for triple, _ in triples for numeral in triple]),
        np.tile([0, 1, 2], len(triples)),
        sample_weight=np.repeat([count for _, count in triples], 3),
    )
    return trees.predict(shapes(numerals))


def judge_by_quantile(
    numerals: Sequence[str],
    probabilities: np.ndarray,
    dev: Sequence[tuple[str, list[float]]],
    distortion: Distortion,
) -> np.ndarray:
    """Low in the predicted distribution is understated, high is overstated. Dev sets the cuts."""
    rows = [(n, p) for text, p in dev for n in distortion.triple(text) or ()]
    cuts = (1 / 3, 2 / 3)
    if rows:
        dev_quantiles = quantiles([n for n, _ in rows], np.array([p for _, p in rows]))
        cuts = _best_cuts(dev_quantiles, np.tile([0, 1, 2], len(rows) // 3))
    return np.digitize(quantiles(numerals, probabilities), cuts)


def quantiles(numerals: Sequence[str], probabilities: np.ndarray) -> np.ndarray:
    """The probability below each numeral, with each class spread evenly over log10."""
    logs = np.array([_log10(numeral) for numeral in numerals])
    share_below = ((logs[:, None] - _EDGES[:-1]) / np.diff(_EDGES)).clip(0, 1)
    return (probabilities * share_below).sum(1)


def _best_cuts(values: np.ndarray, verdicts: np.ndarray) -> tuple[float, float]:
    def macro_f1(cuts: tuple[float, float]) -> float:
        pairs = 3 * verdicts + np.digitize(values, cuts)
        counts = np.bincount(pairs, minlength=9).reshape(3, 3)
        return float(np.mean(2 * counts.diagonal() / (counts.sum(0) + counts.sum(1))))

    candidates = np.quantile(values, np.linspace(0, 1, _CANDIDATE_CUTS)).tolist()
    return max(combinations(candidates, 2), key=macro_f1)


def shapes(numerals: Sequence[str]) -> np.ndarray:
    found = map(numeral_shape, numerals)
    return np.array(
        [
            (_log10(numeral), int(f"{shape.digits:0<3}"), shape.last_digits % 10, *shape)
            for numeral, shape in zip(numerals, found, strict=True)
        ]
    )


def _log10(numeral: str) -> float:
    written = read_number(numeral)
    assert written is not None
    return math.log10(max(float(written.value), 1e-9))
