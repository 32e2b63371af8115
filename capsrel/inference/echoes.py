"""A relation tends to spread to the nouns beside its true head and tail. This takes it back."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from capsrel.inference.predictions import Prediction, Triple

# Nouns so joined may share a role: "smoke and heat", "a lack of sleep".
_JOINED = re.compile(r",? (?:and|or|of) (?:an? |the )?(?:\S+ )?|, ")


def without_echoes(related: Iterable[Prediction]) -> Iterator[Prediction]:
    """In "Last week a spark caused the fire", the spark's relation hides the week's."""
    for proposed, rows in groupby(related, _sentence):
        if proposed:
            found = list(rows)
            yield from (row for row in found if not any(_echoes(row, near) for near in found))
        else:
            yield from rows


def _sentence(row: Prediction) -> tuple[str, int | None] | None:
    return (row.id.rpartition(".")[0], row.offset) if isinstance(row, Triple) else None


def _echoes(row: Prediction, near: Prediction) -> bool:
    """Whether `near` has the same label and one same entity, and its other one lies between."""
    if row.label != near.label:
        return False
    (left, right), (near_left, near_right) = sorted(row.spans), sorted(near.spans)
    if right == near_right and left < near_left:
        gap = row.text[left[1] : near_left[0]]
    elif left == near_left and near_right < right:
        gap = row.text[near_right[1] : right[0]]
    else:
        return False
    return not _JOINED.fullmatch(gap)
