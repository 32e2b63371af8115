"""The checkpoints behind a table. Each is named by all that shapes it, so none is trained twice."""

import hashlib
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from capsrel.checkpoint import Checkpoint, is_checkpoint, open_checkpoint
from capsrel.data.prepared import PreparedData, is_prepared, open_prepared
from capsrel.data.preprocessing import preprocess
from capsrel.devices import select_device
from capsrel.errors import CapsrelError, UndertrainedWarning, warn
from capsrel.evaluation.scored import ScoredPredictions, score_checkpoint
from capsrel.files import PathLike, sha256
from capsrel.models import find_model
from capsrel.reproduction.published import Corpus
from capsrel.scoring.bootstrap import Estimate
from capsrel.tasks import EXAGGERATION
from capsrel.text.distortion import Distortion
from capsrel.training.finalize import was_still_improving
from capsrel.training.plan import settings_for
from capsrel.training.run import train
from capsrel.training.settings import LEARNED


@dataclass(frozen=True)
class DataSet:
    prepared: PreparedData
    corpus: Corpus
    """The paper's corpus that this data is, or stands in for."""

    @property
    def name(self) -> str:
        return self.prepared.name

    @property
    def caveat(self) -> str | None:
        if self.name == self.corpus.source:
            return None
        return f"Unless {self.name} is {self.corpus.name}, the paper's figures do not compare."


@dataclass(frozen=True)
class Runs:
    folder: Path
    vectors: PathLike | None
    seeds: int
    main_seeds: int
    epochs: int | None
    device: str
    progress: bool

    def prepare(self, source: PathLike, corpus: Corpus, **reading: Any) -> DataSet:
        if is_prepared(source):
            data = open_prepared(source)
        else:  # anew each time, since the files may have changed; the runs go by its hash
            folder = self.folder / "data" / _folder_name(Path(source).name, str(source))
            data = preprocess(source, task=corpus.task, output=folder, **reading)
        if data.task != corpus.task:
            raise CapsrelError(f"{source} holds {data.task} data. Name {corpus.task} --data.")
        if not data.size("test"):
            raise CapsrelError(f"{source} has no test examples. Prepare more data.")
        return DataSet(data, corpus)

    def answers(
        self, data: DataSet, model: str, settings: Mapping[str, object] | None = None
    ) -> list[ScoredPredictions]:
        """Train the model with each seed, and score each run on the test split."""
        seeds = self.main_seeds if model == "capsule" and not settings else self.seeds
        trained = (self.trained(data, model, seed, settings) for seed in range(1, seeds + 1))
        return [self.answer(checkpoint, data) for checkpoint in trained]

    def answer(self, checkpoint: Checkpoint, data: DataSet) -> ScoredPredictions:
        return score_checkpoint(checkpoint, data.prepared, "test", select_device(self.device))

    def trained(
        self,
        data: DataSet,
        model: str,
        seed: int = 1,
        settings: Mapping[str, object] | None = None,
        distortion: Distortion | None = None,
    ) -> Checkpoint:
        task = EXAGGERATION.name if distortion else data.prepared.task
        kind, options = find_model(task, model), dict[str, Any](seed=seed)
        if kind.reads == "words":
            given = {"vectors": self.vectors, "epochs": self.epochs}
            options |= {name: value for name, value in given.items() if value is not None}
            options["wordnet"] = False  # neither paper uses it
        training = asdict(settings_for(task, model, options))
        if kind.reads == "words":  # or `train` would suit them to the data
            options |= {name: training[name] for name in ("epochs", "patience", "r_drop")}
            options["vectors"] = self.vectors or LEARNED
        training["vectors"] = training["vectors"] and self._vectors_id
        config = asdict(kind.new_config(settings or {}))
        options |= asdict(distortion) if distortion else {}
        recipe = [data.prepared.hash, config, training, distortion and asdict(distortion)]
        folder = self.folder / "runs" / _folder_name(f"{data.name}-{model}-seed{seed}", recipe)

        place: dict[str, Any] = {"output": folder, "device": self.device, "progress": self.progress}
        if is_checkpoint(folder) and (earlier := open_checkpoint(folder)).finished:
            return earlier
        with warnings.catch_warnings(action="ignore", category=UndertrainedWarning):
            if is_checkpoint(folder):
                train(data.prepared, resume=True, **place)
            else:
                train(data.prepared, task=task, model=model, settings=settings, **options, **place)
        checkpoint = open_checkpoint(folder)
        if not self.epochs and was_still_improving(checkpoint):  # a limit has its own note
            warn(
                f"{model} with seed {seed} was still improving at its last epoch, so the table "
                "may understate it. To train every model for longer, give --epochs."
            )
        return checkpoint

    def notes(self) -> list[str]:
        limited = (
            f"Training was limited to {self.epochs} epochs, so a verdict may only show which "
            "model learns sooner."
        )
        return [limited] if self.epochs else []

    @cached_property
    def _vectors_id(self) -> str:
        path = Path(str(self.vectors))
        return sha256(path) if path.is_file() else str(self.vectors)


def mean_estimate(seeds: list[ScoredPredictions], score: str) -> Estimate:
    return Estimate.mean([scored.estimates[score] for scored in seeds])


def _folder_name(title: str, recipe: object) -> str:
    digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()
    return re.sub(r"[^\w.-]", "_", title) + f"-{digest[:8]}"
