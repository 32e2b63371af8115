"""Numeracy-600K's BiGRU (appendix A.3), for magnitudes and for exaggeration."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from capsrel.features.batches import Batch
from capsrel.features.channels import NumeralShape
from capsrel.features.vocabulary import PADDING_ID, TARGET_ID
from capsrel.layers.recurrent import BiGRU, run_bigrus
from capsrel.models.base import Model, ModelConfig


@dataclass(frozen=True)
class BiGRUConfig(ModelConfig):
    """The defaults are the paper's."""

    hidden_size: int = 64
    dense_size: int = 32
    dropout: float = 0.3
    readout: Literal["ends", "target"] = "ends"
    """Each direction's last state, or both states at <TRT>."""
    numerals: Literal["word", "size"] = "word"
    """Other numerals as words only, or also by the logarithm of their value."""

    @property
    def channels(self) -> dict[str, int]:
        return {"size": 32} if self.numerals == "size" else {}


class BiGRUClassifier(Model):
    Config = BiGRUConfig

    def __init__(self, config: BiGRUConfig, words: int | Tensor, classes: int) -> None:
        super().__init__(config, words, classes)
        self.gru = BiGRU(self.embedding.size, config.hidden_size, self.embedding.frozen_size)
        self.head = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(2 * config.hidden_size, config.dense_size),
            nn.ReLU(),
            nn.Linear(config.dense_size, classes),
        )

    def forward(self, batch: Batch) -> Tensor:
        x = self.embedding(batch.words, batch.channels)  # (batch, length, 300)
        [states] = run_bigrus([self.gru], [x], batch.lengths)  # (2, batch, length, 64)
        if self.config.readout == "target":
            target = (batch.words == TARGET_ID).int().argmax(1)
            places = torch.stack([target, target])
        else:
            last = (batch.words != PADDING_ID).sum(1) - 1
            places = torch.stack([last, torch.zeros_like(last)])
        index = places[:, :, None, None].expand(-1, -1, 1, states.size(-1))
        return self.head(torch.cat(states.gather(2, index).squeeze(2).unbind(), -1))


@dataclass(frozen=True)
class DetectorConfig(BiGRUConfig):
    """The same network, shown the stated numeral."""

    embedding_dropout: float = 0.2
    word_dropout: float = 0.1
    readout: Literal["ends", "target"] = "target"
    numerals: Literal["word", "size"] = "size"

    @property
    def channels(self) -> dict[str, int]:
        stated = {f"stated_{field}": 16 for field in NumeralShape._fields}
        others = {"size": 16, "ratio_to_stated": 16} if self.numerals == "size" else {}
        return stated | others


class Detector(BiGRUClassifier):
    Config = DetectorConfig
