"""All that a run learns from: the training split, any extra examples, and their targets."""

import hashlib
import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import torch

from capsrel.checkpoint import Checkpoint, open_checkpoint
from capsrel.data.prepared import PreparedData
from capsrel.data.splits import text_key
from capsrel.errors import CapsrelError, warn
from capsrel.features.encoded import Encoded
from capsrel.features.encoder import AnyEncoder
from capsrel.records import Example
from capsrel.tasks import RELATION
from capsrel.text.analysis import analyse
from capsrel.text.sentences import sentence_spans
from capsrel.training import extra_examples
from capsrel.training.settings import TrainingSettings
from capsrel.training.teaching import Teacher, check_teacher, joint_targets


def check_extras(checkpoint: Checkpoint, settings: TrainingSettings) -> None:
    if (settings.swaps or settings.negatives) and checkpoint.task != RELATION.name:
        raise CapsrelError("--swaps and --negatives are for relations. Leave them out.")
    if (settings.swaps or settings.unlabelled) and not settings.teacher:
        raise CapsrelError("--swaps and --unlabelled give examples no label. Add a --teacher.")
    if settings.negatives and checkpoint.null not in checkpoint.labels:
        raise CapsrelError(
            "--negatives needs a label that means no relation. "
            "Name it with `capsrel preprocess --null-label LABEL`."
        )
    for teacher in settings.teachers:
        check_teacher(open_checkpoint(teacher), checkpoint)


def extras(checkpoint: Checkpoint, data: PreparedData, settings: TrainingSettings) -> list[Example]:
    """They are the same for every seed, so that a teacher need score them only once."""
    made: list[Example] = []
    if settings.negatives or settings.swaps:
        train = list(data.read("train"))
        count, null = round(settings.negatives * len(train)), str(checkpoint.null)
        made += extra_examples.negatives(train, count, null, random.Random(0)) if count else []
        made += extra_examples.swaps(train, settings.swaps, random.Random(0))
    if settings.unlabelled:
        found = list(extra_examples.unlabelled(checkpoint.locate(settings.unlabelled), data.task))
        held_out = {key for split in ("dev", "test") for e in data.read(split) for key in _keys(e)}
        usable = [example for example in found if held_out.isdisjoint(_keys(example))]
        if left_out := len(found) - len(usable):
            warn(f"Unlabelled examples left out as dev or test text: {left_out:,}.")
        made += usable
    return analyse(made)


def _keys(example: Example) -> set[str]:
    """Of the text and of each sentence, since two files may cut one passage differently."""
    sentences = (example.text[start:end] for start, end in sentence_spans(example.text))
    return {text_key(replace(example, text=text)) for text in (example.text, *sentences)} - {""}


def as_trained_on(examples: Iterable[Example], checkpoint: Checkpoint) -> Iterator[Example]:
    return checkpoint.distortion.apply(examples) if checkpoint.distortion else iter(examples)


def lessons(
    checkpoint: Checkpoint,
    data: PreparedData,
    encoder: AnyEncoder,
    device: torch.device,
    progress: bool,
) -> Encoded:
    settings = TrainingSettings(**checkpoint.training)
    everything = chain(data.read("train"), extras(checkpoint, data, settings))
    examples: Iterable[Example] = as_trained_on(everything, checkpoint)
    if settings.teacher:
        examples = taught = list(examples)
    encoded = Encoded.of(examples, encoder, checkpoint.labels)
    if not len(encoded):
        raise CapsrelError(
            f"{data.folder} has no amount that this factor changes. Use a larger one, or more data."
        )
    if settings.teacher:
        found = (open_checkpoint(checkpoint.locate(path)) for path in settings.teachers)
        teachers = [Teacher(one, checkpoint, device, progress) for one in found]
        encoded = replace(encoded, targets=joint_targets(teachers, taught))
        whose = " ".join(f"{one.identity} {one.calibration}" for one in teachers).encode()
        digest = hashlib.sha256(encoded.tokens.tobytes() + whose).hexdigest()
        if checkpoint.data.setdefault("taught", digest) != digest:
            raise CapsrelError(
                f"{checkpoint.folder} cannot be resumed: its teacher or its unlabelled text has "
                "changed. Put them back, or start a new run without --resume."
            )
    return encoded
