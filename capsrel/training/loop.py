"""Epochs, early stopping, and a checkpoint after each."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from capsrel.checkpoint import RESUME, WEIGHTS, Checkpoint, load_tensors, save_tensors
from capsrel.devices import flushing_denormals
from capsrel.errors import CapsrelError
from capsrel.features.batches import Batch
from capsrel.features.encoded import Encoded
from capsrel.models.base import Model
from capsrel.models.linear import BagOfWords
from capsrel.report.progress import TrainingProgress
from capsrel.scoring.counts import Scores
from capsrel.training.learner import Learner
from capsrel.training.settings import TrainingSettings
from capsrel.training.team import Team

WARM_UP_STEPS = 300  # on small data the first epochs are too short to show progress


@dataclass
class Loop:
    checkpoint: Checkpoint
    learner: Learner
    settings: TrainingSettings
    examples: Encoded
    score_dev: Callable[[Model], Scores] | None
    team: Team

    def run(self, show_progress: bool) -> None:
        self._resume()
        steps = math.ceil(len(self.examples) / self.settings.batch_size)
        progress = TrainingProgress(self.checkpoint, steps, show_progress and self.team.leads)
        progress.start(len(self.examples), self.learner.device.type)
        try:
            while not self._done(steps):
                self._save(self._epoch(progress))
                progress.epoch()
        finally:
            progress.stop()

    def _epoch(self, progress: TrainingProgress) -> dict[str, float]:
        started = time.perf_counter()
        record = {"epoch": len(self.checkpoint.history) + 1, "loss": self._learn(progress)}
        if not math.isfinite(record["loss"]):
            raise CapsrelError(
                f"The loss became {record['loss']} in epoch {record['epoch']}; "
                f"{self.checkpoint.folder} is as it was before. Start a new run with a lower "
                "--learning-rate."
            )
        if self.score_dev:
            record |= _dev(self.team.from_leader(partial(self.score_dev, self.learner.average)))
        return record | {"seconds": round(time.perf_counter() - started, 2)}

    def _learn(self, progress: TrainingProgress) -> float:
        # Randomness depends on the seed and the epoch alone, so a resumed run repeats it.
        rng = np.random.default_rng([self.settings.seed, len(self.checkpoint.history)])
        torch.manual_seed(rng.integers(1 << 30) + self.team.rank)
        examples = self.examples.cropped(self.settings.crop, rng)
        total = torch.zeros((), device=self.learner.device)
        with flushing_denormals():
            for joint in examples.shuffled_batches(self.settings.batch_size, rng):
                rows, weight = self.team.share(joint)
                targets = torch.from_numpy(examples.targets[rows])
                loss = self.learner.step(Batch.of(examples, rows), targets, weight)
                total += loss * len(joint)
                progress.step()
        self.learner.update_average()
        return self.team.sum(total).item() / len(self.examples)

    def _done(self, steps_per_epoch: int) -> bool:
        epochs = len(self.checkpoint.history)
        waiting_since = max(self.checkpoint.best_epoch, WARM_UP_STEPS // steps_per_epoch)
        return epochs >= min(self.settings.epochs, waiting_since + self.settings.patience)

    def _save(self, record: dict[str, float]) -> None:
        """In this order, a run that is killed at any point repeats at most one epoch."""
        checkpoint = self.checkpoint
        checkpoint.history.append(record)
        checkpoint.best_epoch = _best_epoch(checkpoint.history)
        if not self.team.leads:
            return
        if checkpoint.best_epoch == record["epoch"]:
            save_tensors(checkpoint.folder / WEIGHTS, self.learner.average.state_dict())
        history = torch.tensor(list(json.dumps(checkpoint.history).encode()), dtype=torch.uint8)
        save_tensors(checkpoint.folder / RESUME, self.learner.state() | {"history": history})
        checkpoint.save()

    def _resume(self) -> None:
        checkpoint, path = self.checkpoint, self.checkpoint.folder / RESUME

        def saved() -> dict[str, torch.Tensor]:
            return load_tensors(path) if checkpoint.history or path.exists() else {}

        if state := self.team.from_leader(saved):
            self.learner.restore(state)
            checkpoint.history = json.loads(state["history"].numpy().tobytes())
            checkpoint.best_epoch = _best_epoch(checkpoint.history)


def fit_once(
    checkpoint: Checkpoint,
    model: BagOfWords,
    examples: Encoded,
    score_dev: Callable[[Model], Scores] | None,
) -> dict[str, float]:
    """The single epoch of a model that fits itself."""
    started = time.perf_counter()
    record = {"epoch": 1, "loss": model.fit(examples)}
    save_tensors(checkpoint.folder / WEIGHTS, model.state_dict())
    record |= _dev(score_dev(model)) if score_dev else {}
    return record | {"seconds": round(time.perf_counter() - started, 2)}


def _dev(scores: Scores) -> dict[str, float]:
    return {"dev_micro_f1": scores.micro_f1, "dev_macro_f1": scores.macro_f1}


def _best_epoch(history: list[dict[str, float]]) -> int:
    """By micro plus macro F1 on dev, since one rare class can swing macro F1 alone."""
    if "dev_macro_f1" not in history[0]:
        return len(history)
    return int(max(history, key=lambda r: r["dev_micro_f1"] + r["dev_macro_f1"])["epoch"])
