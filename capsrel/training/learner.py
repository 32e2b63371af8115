"""A model with its optimisers and its running average: everything that a step changes."""

import copy
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from capsrel.features.batches import Batch, move
from capsrel.models.base import Network
from capsrel.training.settings import TrainingSettings
from capsrel.training.team import ALONE, Team

AVERAGE_EVERY = 8  # steps
AVERAGE_DECAY = 0.99


class Learner:
    def __init__(
        self, model: Network, settings: TrainingSettings, device: torch.device, team: Team = ALONE
    ) -> None:
        self.device, self.team = device, team
        self.model = model.train()
        same_buffers = {id(buffer): buffer for buffer in model.buffers()}
        # The model that is scored and saved.
        self.average = copy.deepcopy(model, same_buffers).eval().requires_grad_(False).to(device)
        self.model.to(device)
        self.optimisers = _optimisers(model, settings, device)
        # Float16, which every cuDNN GRU supports. Fused Adam checks for overflow on the device.
        self._mixed = device.type == "cuda"
        self._scaler = torch.amp.GradScaler(enabled=self._mixed)
        self.steps = 0

    def step(self, batch: Batch, targets: Tensor, weight: float = 1.0) -> Tensor:
        """Learn from a batch. The loss stays on the device, so that nothing waits for it."""
        with torch.autocast("cuda", torch.float16) if self._mixed else nullcontext():
            scores = self.model(batch.to(self.device))
        loss = weight * self.model.losses(scores.float(), move(targets, self.device)).mean()
        self._scaler.scale(loss).backward()
        self.team.sum_gradients(self.model)
        for optimiser in self.optimisers:
            self._scaler.step(optimiser)
            optimiser.zero_grad()
        self._scaler.update()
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
    model: Network, settings: TrainingSettings, device: torch.device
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
    if table and device.type == "cpu":
        optimisers.append(torch.optim.SparseAdam(list(table), rate))
    elif table:
        optimisers.append(torch.optim.Adam(list(table), rate, fused=fused))
    return optimisers
