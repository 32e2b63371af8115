"""Heng and Li's double multi-head attention capsule network."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from torch import Tensor, nn

from capsrel.errors import CapsrelError
from capsrel.features.batches import Batch
from capsrel.features.vocabulary import PADDING_ID
from capsrel.kernels.dropout import Dropout
from capsrel.layers.attention import DoubleMultiHeadAttention
from capsrel.layers.capsules import RoutedCapsules, margin_loss, squash
from capsrel.layers.recurrent import AuxiliaryBiGRU
from capsrel.models.base import Model, ModelConfig


@dataclass(frozen=True)
class CapsuleConfig(ModelConfig):
    """The sizes and dropout rates are those of Table 1."""

    hidden_size: int = 256  # d_h
    position_size: int = 40  # d_p
    tag_size: int = 30  # d_pos
    query_size: int = 17  # d_q
    heads: int = 8  # d_a
    queries: int = 10  # d_c
    capsule_size: int = 8  # d
    routing_rounds: int = 3
    embedding_dropout: float = 0.5
    feature_dropout: float = 0.1
    word_dropout: float = 0.1  # not in the paper

    def __post_init__(self) -> None:
        if self.hidden_size % self.capsule_size:
            raise CapsrelError("hidden_size must be a multiple of capsule_size. Change either.")

    @property
    def channels(self) -> dict[str, int]:
        distance = self.position_size
        return {"tag": self.tag_size, "head_distance": distance, "tail_distance": distance}


class CapsuleNetwork(Model):
    Config = CapsuleConfig

    def __init__(self, config: CapsuleConfig, words: int | Tensor, classes: int) -> None:
        super().__init__(config, words, classes)
        hidden, size = config.hidden_size, config.capsule_size
        self.features = AuxiliaryBiGRU(self.embedding.size, hidden, self.embedding.frozen_size)
        self.dropout = Dropout(config.feature_dropout)
        self.attention = DoubleMultiHeadAttention(
            hidden, config.heads, config.queries, config.query_size
        )
        children = config.heads * hidden // size
        self.capsules = RoutedCapsules(children, classes, size, config.routing_rounds)

    def forward(self, batch: Batch) -> Tensor:
        x = self.embedding(batch.words, batch.channels)  # (batch, length, 410)
        h = self.dropout(self.features(x, batch.lengths))  # (batch, length, 256)
        m = self.attention(h, batch.words != PADDING_ID)  # (batch, 8, 256)
        u = squash(m.reshape(m.size(0), -1, self.config.capsule_size))  # eq. 11: (batch, 256, 8)
        return self.capsules(u).norm(dim=-1)  # (batch, classes)

    def losses(self, scores: Tensor, targets: Tensor) -> Tensor:
        return margin_loss(scores, targets)

    def confidences(self, scores: Tensor) -> Tensor:
        return scores  # capsule lengths, which do not sum to one

    def undecayed(self) -> Iterator[nn.Parameter]:
        return chain(super().undecayed(), self.capsules.parameters())  # as in eq. 14
