"""Bootstrap intervals and calibration."""

import numpy as np
import pytest
from scipy import stats
from sklearn.calibration import calibration_curve

from capsrel.scoring import score_labels
from capsrel.scoring.bootstrap import bootstrap
from capsrel.scoring.calibration import Calibration

DIRECTED = ["Cause-Effect(e1,e2)", "Cause-Effect(e2,e1)", "Message-Topic(e1,e2)", "Other"]


def answers(labels, accuracy=0.6, size=300, seed=0):
    gold = np.random.default_rng(0).choice(labels, size)
    rng = np.random.default_rng(seed + 1)
    predicted = np.where(rng.random(size) < accuracy, gold, rng.choice(labels, size))
    return gold.tolist(), predicted.tolist()


def estimates(gold, predicted, texts=None):
    return bootstrap(score_labels(gold, predicted), gold, predicted, texts or range(len(gold)))


@pytest.mark.parametrize(
    "labels", [DIRECTED, ["Cause-Effect", "Message-Topic", "Other"], [*"abc", "NA"], [*"abc"]]
)
def test_intervals_agree_with_scipy_over_the_real_scorer(labels):
    gold, predicted = answers(labels)
    ours = estimates(gold, predicted)

    def statistic(rows):
        scores = score_labels([gold[row] for row in rows], [predicted[row] for row in rows])
        return [getattr(scores, name) for name in ours]

    options = {"vectorized": False, "method": "percentile", "n_resamples": 800, "random_state": 1}
    theirs = stats.bootstrap([np.arange(len(gold))], statistic, **options).confidence_interval
    expected = np.column_stack(theirs)
    assert np.array([e.interval for e in ours.values()]) == pytest.approx(expected, abs=0.012)


def test_copies_of_a_text_do_not_narrow_an_interval():
    gold, predicted = answers(DIRECTED)
    tenfold = estimates(gold * 10, predicted * 10, [*range(300)] * 10)["macro_f1"]
    assert tenfold.interval == pytest.approx(estimates(gold, predicted)["macro_f1"].interval)


def test_a_difference_is_paired():
    gold, predicted = answers(DIRECTED)
    better, worse = (
        estimates(gold, p)["accuracy"] for p in (gold[:30] + predicted[30:], predicted)
    )
    assert better.interval[0] < worse.interval[1], "the intervals overlap"
    assert (better - worse).interval[0] > 0


def test_calibration_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    confidence = np.append(rng.uniform(0.3, 1, 20_000), 1.0)
    hits = rng.random(len(confidence)) < confidence - 0.2
    ours = Calibration.of(confidence, hits)
    expected = np.array(calibration_curve(hits, confidence, n_bins=10))
    assert np.array([ours.accuracy, ours.confidence]) == pytest.approx(expected)
    assert ours.expected_error == pytest.approx(0.2, abs=0.01)
