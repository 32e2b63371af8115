"""A trained model as a folder of JSON and safetensors that needs nothing else."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from capsrel import __version__, files
from capsrel.errors import CapsrelError
from capsrel.features.encoder import Encoder
from capsrel.features.vocabulary import Vocabulary
from capsrel.files import PathLike
from capsrel.models import find_model
from capsrel.models.base import Model, ModelConfig
from capsrel.records import Label
from capsrel.scoring import score_labels
from capsrel.scoring.counts import Scores
from capsrel.tasks import TASKS
from capsrel.text.distortion import Distortion

FORMAT, FORMAT_VERSION = "capsrel checkpoint", 1
CONFIG = "checkpoint.json"
VOCABULARY = "vocabulary.json"
VECTORS = "vectors.safetensors"
WEIGHTS = "weights.safetensors"
NUMERALS = "numerals.json"
RESUME = "resume.safetensors"
FILES = (CONFIG, VOCABULARY, VECTORS, WEIGHTS, NUMERALS, RESUME)

BUILTIN = {"builtin:numeracy": files.ASSETS / "numeracy"}


@dataclass
class Checkpoint:
    """What `checkpoint.json` says. The tensors and the vocabulary are read on demand."""

    folder: Path
    task: str
    model: str
    model_config: dict[str, Any]
    labels: list[Label]
    preprocessing: dict[str, Any]
    data: dict[str, Any]
    """The training data's name, hash, whether it is a sample, and its path from this folder."""
    training: dict[str, Any]
    history: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    finished: bool = False

    @property
    def name(self) -> str:
        return next((name for name, at in BUILTIN.items() if at == self.folder), str(self.folder))

    @property
    def data_folder(self) -> Path | None:
        path = self.data["path"]
        return None if path is None else Path(os.path.normpath(self.folder.resolve() / path))

    @property
    def distortion(self) -> Distortion | None:
        """What a detector was trained to detect."""
        settings = self.preprocessing["distortion"]
        return Distortion(**settings) if settings else None

    @property
    def config(self) -> ModelConfig:
        """A setting that is newer than the checkpoint takes its default."""
        return find_model(self.task, self.model).Config().updated(self.model_config)

    def score(self, gold: Sequence[Label], predicted: Sequence[Label]) -> Scores:
        """By the metric of its task and its data."""
        return score_labels(gold, predicted, TASKS[self.task].labels, self.data.get("null"))

    def save(self) -> None:
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "capsrel": __version__}
        content = {key: value for key, value in asdict(self).items() if key != "folder"}
        files.write_json(self.folder / CONFIG, header | content)

    def build(self) -> tuple[Model, Encoder]:
        """The untrained model, and the encoder that feeds it."""
        vocabulary = Vocabulary(files.read_json(self.folder / VOCABULARY))
        words: int | Tensor = len(vocabulary)
        if self.training["vectors"]:
            words = load_tensors(self.folder / VECTORS)["vectors"]
        kind, config = find_model(self.task, self.model), self.config
        encoder = Encoder(vocabulary, tuple(config.channels), self.preprocessing["context"])
        return kind(config, words, len(self.labels)), encoder

    def load(self) -> tuple[Model, Encoder]:
        """The model with its best weights, on the CPU, ready to predict."""
        if not self.history:
            raise CapsrelError(
                f"{self.name} has not finished an epoch. "
                f"Run `capsrel train --resume -o {self.folder}`."
            )
        model, encoder = self.build()
        try:
            model.load_state_dict(load_tensors(self.folder / WEIGHTS))
        except RuntimeError as error:
            raise files.damaged(self.folder / WEIGHTS, f"it does not fit {CONFIG}") from error
        return model.eval(), encoder


def is_checkpoint(folder: Path) -> bool:
    return files.is_own(folder / CONFIG, FORMAT)


def open_checkpoint(name: PathLike) -> Checkpoint:
    folder = BUILTIN.get(str(name), Path(name))
    if not (folder / CONFIG).is_file():
        raise CapsrelError(
            f"{name} {'is not a checkpoint' if folder.exists() else 'does not exist'}. "
            f"Name a folder that `capsrel train` wrote, or {', '.join(BUILTIN)}."
        )
    content = files.read_versioned(folder / CONFIG, FORMAT, FORMAT_VERSION)
    for key in ("format", "format_version", "capsrel"):
        content.pop(key, None)
    try:
        return Checkpoint(folder, **content)
    except TypeError as error:
        raise files.damaged(folder / CONFIG, error) from error


def own_checkpoints() -> Iterator[Checkpoint]:
    """The numbered checkpoints in the working folder, newest first."""
    return map(open_checkpoint, filter(is_checkpoint, files.numbered_folders("model")))


def find_checkpoint(name: PathLike | None, trained: bool = True) -> Checkpoint:
    """The named checkpoint, or the latest; if `trained`, the latest that has weights."""
    if name is not None:
        return open_checkpoint(name)
    checkpoint = next((c for c in own_checkpoints() if c.history or not trained), None)
    if checkpoint is None:
        raise CapsrelError(
            f"There is no checkpoint in {files.RUNS}. "
            "Run `capsrel train` first, or name one with --checkpoint."
        )
    return checkpoint


def save_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    content = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with files.replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(content))


def load_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load_file(path)
    except (OSError, SafetensorError) as error:
        raise files.damaged(path, error) from error
