"""`evaluate`: a checkpoint's scores on labelled data."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from capsrel import files
from capsrel.checkpoint import Checkpoint, find_checkpoint
from capsrel.data.catalog import sha256
from capsrel.devices import select_device
from capsrel.errors import CapsrelError, warn
from capsrel.experiments.held_out import held_out
from capsrel.features.encoded import Encoded
from capsrel.files import PathLike
from capsrel.inference.forward import confidences
from capsrel.records import Example, Label
from capsrel.report.tables import as_text, scores_view
from capsrel.scoring import score_labels
from capsrel.scoring.counts import Scores
from capsrel.scoring.semeval import is_semeval
from capsrel.tasks import TASKS, without_direction

REPORT_FORMAT = "capsrel report"
REPORT_FILES = ("report.json", "report.txt", "answers.txt", "key.txt")


@dataclass(frozen=True, kw_only=True)
class Evaluation(Scores):
    signature: str
    checkpoint: str
    data: str
    sample: bool
    """Whether the model or the scores come from a packaged sample."""
    report: str | None
    """The report's folder."""


def evaluate(
    checkpoint: PathLike | None = None,
    data: PathLike | None = None,
    *,
    split: str = "test",
    device: str = "auto",
    report: bool = False,
    output: PathLike | None = None,
    force: bool = False,
) -> Evaluation:
    """Score a checkpoint, by default the latest on the test split of its own data.

    With `report` or `output`, also save the scores, and the answers and key in SemEval's format.
    """
    place = select_device(device)
    if output is not None:
        _check_destination(Path(output), force)
    found = find_checkpoint(checkpoint)
    model, encoder = found.load()
    scored = held_out(found, data, split)
    examples = _as_the_model_reads(scored.examples, found)

    best = confidences(model.to(place), Encoded.of(examples, encoder)).argmax(1)
    predicted = [found.labels[index] for index in best]
    gold = [example.label for example in examples if example.label is not None]
    if not is_semeval([*gold, *found.labels]):
        gold = _comparable(gold, found)
    scores = score_labels(gold, predicted, TASKS[found.task].labels)

    folder = Path(output) if output else files.new_numbered_folder("report") if report else None
    how = {"n": len(gold), "metric": scores.metric} | (
        vars(found.distortion) if found.distortion else {}
    )
    evaluation = Evaluation(
        **vars(scores),
        signature=scored.signature(found, **how),
        checkpoint=found.name,
        data=scored.name,
        sample=scored.sample or found.data["sample"],
        report=str(folder) if folder else None,
    )
    if folder:
        _save_report(folder, evaluation, [example.id for example in examples], gold, predicted)
    return evaluation


def _as_the_model_reads(examples: list[Example], checkpoint: Checkpoint) -> list[Example]:
    if checkpoint.distortion is None:
        return examples
    if distorted := list(checkpoint.distortion.apply(examples)):
        return distorted
    raise CapsrelError(
        "The data has no amount that the detector's factor changes. Give more lines."
    )


def _comparable(gold: list[Label], checkpoint: Checkpoint) -> list[Label]:
    """Drop directions that the model was trained without, and warn of labels it cannot give."""
    known = set(checkpoint.labels)
    gold = [bare if (bare := without_direction(label)) in known else label for label in gold]
    if unknown := sorted(map(str, set(gold) - known)):
        warn(f"The model was not trained on these labels, so they score 0: {', '.join(unknown)}.")
    return gold


def _check_destination(folder: Path, force: bool) -> None:
    """An earlier report may be replaced, unless it has been edited."""
    index, *others = (folder / name for name in REPORT_FILES)
    if not files.is_own(index, REPORT_FORMAT):
        return files.refuse_to_overwrite([index, *others], force)
    written = files.read_json(index).get("checksums", {})
    edited = (path for path in others if path.exists() and sha256(path) != written.get(path.name))
    files.refuse_to_overwrite(edited, force)


def _save_report(
    folder: Path, evaluation: Evaluation, ids: list[str], gold: list[Label], predicted: list[Label]
) -> None:
    if len(set(ids)) < len(ids):
        warn("Some ids repeat, so the answers and the key are numbered by row.")
        ids = [str(row) for row in range(1, len(ids) + 1)]

    def answer_lines(labels: list[Label]) -> Iterable[str]:
        return (f"{name}\t{label}" for name, label in zip(ids, labels, strict=True))

    index, tables, answers, key = (folder / name for name in REPORT_FILES)
    files.write_lines(tables, [as_text(scores_view(evaluation)), evaluation.signature])
    files.write_lines(answers, answer_lines(predicted))
    files.write_lines(key, answer_lines(gold))
    checksums = {path.name: sha256(path) for path in (tables, answers, key)}
    files.write_json(
        index, {"format": REPORT_FORMAT, **evaluation.to_json(), "checksums": checksums}
    )
