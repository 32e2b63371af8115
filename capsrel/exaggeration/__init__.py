"""`detect_exaggeration`: Numeracy-600K's Table 7, beside a baseline that never reads the text."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from capsrel import files
from capsrel.checkpoint import Checkpoint, open_checkpoint, own_checkpoints
from capsrel.devices import select_device
from capsrel.errors import CapsrelError, warn
from capsrel.evaluation.held_out import held_out
from capsrel.exaggeration.prose import prose_numerals
from capsrel.example import Example
from capsrel.features.channels import numeral_shape
from capsrel.files import PACKAGED_NUMERACY, PathLike, json_fields
from capsrel.inference.verdicts import NumeralsSeen, log10_of, verdict_scorer
from capsrel.readers.options import Reading
from capsrel.scoring.counts import ClassScore, Scores, score_classes
from capsrel.tasks import CORRECT, MAGNITUDE, TASKS, VERDICTS, a_model_for
from capsrel.text.distortion import Distortion

DEFAULT_DISTORTION = Distortion(0.3)


@dataclass(frozen=True)
class FactorScores:
    factor: float
    protocol: str
    examples: int
    micro_f1: float
    macro_f1: float
    value_only_micro_f1: float
    value_only_macro_f1: float
    per_class: dict[str, ClassScore]
    rows: list[dict[str, Any]] = field(repr=False)
    """Every line that was judged, with the `original` numeral, the `label` and the `verdict`."""

    def to_json(self) -> dict[str, Any]:
        content = json_fields(self, "factor protocol examples micro_f1 macro_f1")
        content |= json_fields(self, "value_only_micro_f1 value_only_macro_f1")
        return content | {"per_class": {name: s.to_json() for name, s in self.per_class.items()}}


@dataclass(frozen=True)
class ExaggerationScores:
    factors: list[FactorScores]
    signature: str
    checkpoint: str
    data: str
    sample: bool

    def to_json(self) -> dict[str, Any]:
        factors = [factor.to_json() for factor in self.factors]
        return {"factors": factors} | json_fields(self, "signature checkpoint data sample")


def detect_exaggeration(
    checkpoint: PathLike | None = None,
    data: PathLike | None = None,
    *,
    drafts: PathLike | Iterable[PathLike] = (),
    factors: Iterable[float] = (),
    protocol: str | None = None,
    split: str = "test",
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
    skip_bad: PathLike | None = None,
    device: str = "auto",
    output: PathLike | None = None,
    force: bool = False,
) -> ExaggerationScores:
    """Distort each amount by ±factor, and score a model at telling the three versions apart.

    The model is any for numerals: by default the latest, or else the packaged one.
    The factor and protocol default to the detector's own. `output` gets every row as JSON Lines.
    In place of `data`, give `drafts`: any files or folders that `check` reads.
    """
    drafts = [drafts] if isinstance(drafts, str | os.PathLike) else list(drafts)
    if drafts and data is not None:
        raise CapsrelError("Give either FILE or --data.")
    found = _numeracy_checkpoint(checkpoint)
    own = found.distortion or DEFAULT_DISTORTION
    distortions = [Distortion(f, protocol or own.protocol) for f in list(factors) or [own.factor]]
    place = select_device(device)
    if output is not None:
        files.refuse_to_overwrite([Path(output)], force)
    model, featurizer = found.load()
    seen = NumeralsSeen.load(found)
    reading = Reading.of(format, columns, skip_bad)
    scored = (
        prose_numerals(found, drafts, reading) if drafts else held_out(found, data, split, reading)
    )
    model.to(place)
    if not model.predicts_values:
        _warn_of_weakness(found, distortions)

    results = []
    for distortion in distortions:
        rows = list(distortion.apply(scored.examples))
        if not rows:
            raise CapsrelError(
                f"{scored.name} has no amount that {distortion} changes. Years, dates and times "
                "are never distorted. Use a larger factor, or other data."
            )
        verdicts = verdict_scorer(found, model, featurizer, distortion)(rows).argmax(1)
        baseline = numeral_only_verdicts([row.span_text() for row in rows], seen.train, distortion)
        results.append(_factor_scores(distortion, rows, verdicts, baseline))

    if output is not None:
        judged = (row for result in results for row in result.rows)
        files.write_lines(Path(output), map(json.dumps, judged))
    sample = scored.sample or found.data.sample
    return ExaggerationScores(results, scored.signature(found), found.name, scored.name, sample)


def _numeracy_checkpoint(name: PathLike | None) -> Checkpoint:
    if name is None:
        usable = (c for c in own_checkpoints() if _reads_numerals(c) and c.finished)
        return next(usable, None) or open_checkpoint(PACKAGED_NUMERACY)
    checkpoint = open_checkpoint(name)
    if not _reads_numerals(checkpoint):
        raise CapsrelError(
            f"{name} is {a_model_for(checkpoint.task)}, which knows nothing of numerals. "
            "Name a magnitude or exaggeration checkpoint, or builtin:numeracy."
        )
    if not checkpoint.finished:
        raise CapsrelError(f"{name} is unfinished. Run `capsrel train --resume -o {name}`.")
    return checkpoint


def _reads_numerals(checkpoint: Checkpoint) -> bool:
    return TASKS[checkpoint.task].reads == MAGNITUDE.name


def _warn_of_weakness(checkpoint: Checkpoint, distortions: list[Distortion]) -> None:
    own = checkpoint.distortion
    if own is None:
        warn(
            "A magnitude model knows a value only to within a power of ten, so expect little at "
            "small factors. `capsrel train --model value` trains one for any factor."
        )
    elif others := [str(distortion) for distortion in distortions if distortion != own]:
        warn(
            f"{checkpoint.name} was trained to detect {own}, not {', '.join(others)}. "
            "`capsrel train --task exaggeration --factor F` trains one for another factor."
        )


def _factor_scores(
    distortion: Distortion, rows: list[Example], verdicts: np.ndarray, baseline: np.ndarray
) -> FactorScores:
    def score(indices: np.ndarray) -> Scores:
        gold = [str(row.label) for row in rows]
        return score_classes(gold, [VERDICTS[index] for index in indices], VERDICTS)

    model, alone = score(verdicts), score(baseline)
    originals = [row.span_text() for row in rows if row.label == CORRECT for _ in VERDICTS]
    return FactorScores(
        distortion.factor,
        distortion.protocol,
        examples=len(rows),
        micro_f1=model.micro_f1,
        macro_f1=model.macro_f1,
        value_only_micro_f1=alone.micro_f1,
        value_only_macro_f1=alone.macro_f1,
        per_class=model.per_class,
        rows=[
            {"id": row.id, "factor": distortion.factor, "text": row.text, "spans": row.spans}
            | {"original": original, "label": row.label, "verdict": VERDICTS[verdict]}
            | {"value_only_verdict": VERDICTS[alone]}
            for row, original, verdict, alone in zip(
                rows, originals, verdicts, baseline, strict=True
            )
        ],
    )


def numeral_only_verdicts(
    numerals: Sequence[str], training: Mapping[str, int], distortion: Distortion
) -> np.ndarray:
    """The baseline: boosted trees that see a numeral's value and digits, and never its text.

    They learn from the model's own training amounts, distorted in the same way.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    triples = [(t, count) for text, count in training.items() if (t := distortion.triple(text))]
    if not triples:
        return np.ones(len(numerals), int)
    trees = HistGradientBoostingClassifier(early_stopping=False, min_samples_leaf=5, random_state=0)
    # The splits are too small to share out, and threads would stall on a busy machine.
    with threadpool_limits(1, "openmp"):
        trees.fit(
            shapes([numeral for triple, _ in triples for numeral in triple]),
            np.tile([0, 1, 2], len(triples)),
            sample_weight=np.repeat([count for _, count in triples], 3),
        )
        return trees.predict(shapes(numerals))


def shapes(numerals: Sequence[str]) -> np.ndarray:
    found = map(numeral_shape, numerals)
    return np.array(
        [
            (log10_of(numeral), int(f"{shape.digits:0<3}"), shape.last_digits % 10, *shape)
            for numeral, shape in zip(numerals, found, strict=True)
        ]
    )
