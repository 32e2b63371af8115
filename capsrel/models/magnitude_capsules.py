"""Numeracy-600K's capsule networks (appendices A.5 to A.7): three readers under one head."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from capsrel.features.batches import Batch
from capsrel.layers.capsules import TokenCapsules
from capsrel.layers.convolution import Convolution
from capsrel.layers.recurrent import GRU, BiGRU, run_bigrus
from capsrel.models.base import CapsuleOutput
from capsrel.models.magnitude import MagnitudeConfig

_WIDTH, _STRIDE = 9, 2


@dataclass(frozen=True)
class CapsuleHeadConfig(MagnitudeConfig):
    primary_capsules: int = 32
    primary_size: int = 8
    capsule_size: int = 16
    routing_rounds: int = 3


class _CapsuleHead(nn.Module):
    def __init__(self, input_size: int, config: CapsuleHeadConfig, classes: int) -> None:
        super().__init__()
        count, size = config.primary_capsules, config.primary_size
        self.primary = Convolution(input_size, count * size, _WIDTH, _STRIDE)
        self.capsules = TokenCapsules(
            count, size, classes, config.capsule_size, config.routing_rounds
        )

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        return self.capsules(self.primary(states, real), real[:, ::_STRIDE]).norm(dim=-1)


@dataclass(frozen=True)
class CNNCapsuleConfig(CapsuleHeadConfig):
    filters: int = 64


class CNNCapsule(CapsuleOutput):
    Config = CNNCapsuleConfig

    def __init__(self, config: CNNCapsuleConfig, words: int | Tensor, classes: int) -> None:
        super().__init__(config, words, classes)
        self.convolution = Convolution(self.embedding.size, config.filters, _WIDTH)
        self.head = _CapsuleHead(config.filters, config, classes)

    def forward(self, batch: Batch) -> Tensor:
        x = self.embedding(batch.words, batch.channels)
        return self.head(self.convolution(x, batch.real).relu(), batch.real)


@dataclass(frozen=True)
class GRUCapsuleConfig(CapsuleHeadConfig):
    hidden_size: int = 64


class GRUCapsule(CapsuleOutput):
    Config = GRUCapsuleConfig

    def __init__(self, config: GRUCapsuleConfig, words: int | Tensor, classes: int) -> None:
        super().__init__(config, words, classes)
        self.gru = GRU(self.embedding.size, config.hidden_size)
        self.head = _CapsuleHead(config.hidden_size, config, classes)

    def forward(self, batch: Batch) -> Tensor:
        x = self.embedding(batch.words, batch.channels)
        return self.head(self.gru.states(x), batch.real)


class BiGRUCapsule(CapsuleOutput):
    Config = GRUCapsuleConfig

    def __init__(self, config: GRUCapsuleConfig, words: int | Tensor, classes: int) -> None:
        super().__init__(config, words, classes)
        self.gru = BiGRU(self.embedding.size, config.hidden_size, self.embedding.frozen_size)
        self.head = _CapsuleHead(2 * config.hidden_size, config, classes)

    def forward(self, batch: Batch) -> Tensor:
        x = self.embedding(batch.words, batch.channels)
        [states] = run_bigrus([self.gru], [x], batch.lengths)
        return self.head(torch.cat(states.unbind(), -1), batch.real)
