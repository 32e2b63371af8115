"""A model with its optimisers and its running average: everything that a step changes."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from capsrel.features.batches import Batch, move
from capsrel.models.base import Model
from capsrel.training.settings import TrainingSettings

AVERAGE_EVERY = 8  # steps
AVERAGE_DECAY = 0.98


class Learner:
    def __init__(self, model: Model, settings: TrainingSettings, device: torch.device) -> None:
        self.device = device
        self.model = model.train()
        shared = {id(buffer): buffer for buffer in model.buffers()}
        self.average = copy.deepcopy(model, shared).eval().requires_grad_(False).to(device)
        """The model that is scored and saved."""
        self.model.to(device)
        self.optimisers = _optimisers(model, settings, device)
        self.steps = 0

    def step(self, batch: Batch, targets: Tensor) -> Tensor:
        """Learn from a batch. The loss stays on the device, so that nothing waits for it."""
        scores = self.model(batch.to(self.device))
        loss = self.model.losses(scores, move(targets, self.device)).mean()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        self.steps += 1
        if self.steps % AVERAGE_EVERY == 0:
            self.update_average()
        return loss.detach()

    @torch.no_grad()
    def update_average(self) -> None:
        # The average starts short, or it would remember the random weights for epochs.
        updates = self.steps / AVERAGE_EVERY
        decay = min(AVERAGE_DECAY, updates / (updates + 9))
        for mean, weight in zip(self.average.parameters(), self.model.parameters(), strict=True):
            mean.lerp_(weight, 1 - decay)

    def state(self) -> dict[str, Tensor]:
        state = self._modules().state_dict() | {"steps": torch.tensor(self.steps)}
        for number, optimiser in enumerate(self.optimisers):
            for index, moments in optimiser.state_dict()["state"].items():
                for name, value in moments.items():
                    state[f"optimiser.{number}.{index}.{name}"] = torch.as_tensor(value)
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        modules = self._modules()
        modules.load_state_dict({name: state[name] for name in modules.state_dict()})
        self.steps = int(state["steps"])
        for number, optimiser in enumerate(self.optimisers):
            saved = optimiser.state_dict()
            for key in (key for key in state if key.startswith(f"optimiser.{number}.")):
                *_, index, name = key.split(".")
                value = int(state[key]) if name == "step" else state[key].clone()
                saved["state"].setdefault(int(index), {})[name] = value
            optimiser.load_state_dict(saved)

    def _modules(self) -> nn.Module:
        return nn.ModuleDict({"model": self.model, "average": self.average})


def _optimisers(
    model: Model, settings: TrainingSettings, device: torch.device
) -> list[torch.optim.Optimizer]:
    """Adam for the network, and one for a learned word table, whose gradient may be sparse."""
    table, exempt = set(model.embedding.words.parameters()), set(model.undecayed())
    groups: list[dict[str, Any]] = [
        {"params": [p for p in model.parameters() if p not in exempt]},
        {"params": [p for p in model.parameters() if p in exempt - table], "weight_decay": 0.0},
    ]
    rate, fused = settings.learning_rate, device.type in ("cpu", "cuda")
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.Adam(groups, rate, weight_decay=settings.weight_decay, fused=fused)
    ]
    if table:
        adam = torch.optim.SparseAdam if device.type == "cpu" else torch.optim.Adam
        optimisers.append(adam(list(table), rate))
    return optimisers
