"""Which optimiser moves which weights, and how fast at each step."""

from typing import Any

import torch

from capsrel.models.base import NeuralModel
from capsrel.training.settings import TrainingSettings

NEW_WEIGHTS_FASTER = 10  # than pretrained ones, where a model has both
WARM_UP = 0.08  # of the run


def optimisers_for(
    model: NeuralModel, settings: TrainingSettings, device: torch.device
) -> list[torch.optim.Optimizer]:
    """Adam for the network, and one for a learned word table, whose gradient may be sparse."""
    table = dict.fromkeys(model.word_table())  # in order, which a resumed run relies on
    exempt, pretrained = set(model.undecayed()), set(model.pretrained())
    tuned = [p for p in model.parameters() if p.requires_grad and p not in table]
    rate, fused = settings.learning_rate, device.type in ("cpu", "cuda")

    def groups(parameters: list[torch.nn.Parameter], rate: float) -> list[dict[str, Any]]:
        return [
            {"params": [p for p in parameters if p not in exempt], "lr": rate},
            {"params": [p for p in parameters if p in exempt], "lr": rate, "weight_decay": 0.0},
        ]

    network = groups(tuned, rate)
    if pretrained:
        network = groups([p for p in tuned if p in pretrained], rate)
        network += groups([p for p in tuned if p not in pretrained], rate * NEW_WEIGHTS_FASTER)
    adam = torch.optim.AdamW if model.decoupled_decay else torch.optim.Adam
    optimisers: list[torch.optim.Optimizer] = [
        adam(network, weight_decay=settings.weight_decay, fused=fused)
    ]
    if table and device.type == "cpu":
        optimisers.append(torch.optim.SparseAdam(list(table), rate))
    elif table:
        optimisers.append(torch.optim.Adam(list(table), rate, fused=fused))
    return optimisers


def set_linear_rates(optimisers: list[torch.optim.Optimizer], progress: float) -> None:
    """Up to the full rate, then down to 0 as `progress` reaches 1. It keeps no state to save."""
    share = min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
    for group in (group for optimiser in optimisers for group in optimiser.param_groups):
        group["lr"] = group.setdefault("initial_lr", group["lr"]) * share
