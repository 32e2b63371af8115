"""Gold and predicted labels to scores."""

from collections.abc import Sequence

from capsrel.records import Label
from capsrel.scoring.counts import Scores, score_classes
from capsrel.scoring.semeval import is_semeval, score_semeval
from capsrel.tasks import null_label


def score_labels(
    gold: Sequence[Label], predicted: Sequence[Label | None], classes: Sequence[Label] = ()
) -> Scores:
    """Score by the metric that the labels call for. None is an example left unanswered.

    Macro scores average over `classes`; without them, over the labels that occur.
    """
    if classes:
        return score_classes(gold, predicted, classes)
    seen = {label for label in (*gold, *predicted) if label is not None}
    if is_semeval(seen):
        return score_semeval(gold, predicted)
    return score_classes(gold, predicted, sorted(seen, key=str), null_label(seen))
