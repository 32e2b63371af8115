"""The inputs that all the relation networks share (Heng and Li, section 3.1)."""

from dataclasses import dataclass

from torch import Tensor

from capsrel.features.batches import Batch
from capsrel.features.channels import MAX_DISTANCE
from capsrel.models.base import NetworkConfig


@dataclass(frozen=True)
class RelationConfig(NetworkConfig):
    """The sizes and dropout rates are those of Table 1."""

    hidden_size: int = 256  # d_h
    position_size: int = 40  # d_p
    tag_size: int = 30  # d_pos
    embedding_dropout: float = 0.5
    feature_dropout: float = 0.1
    word_dropout: float = 0.1  # not in the paper
    tags: bool = True

    @property
    def channels(self) -> dict[str, int]:
        distance = self.position_size
        tag = {"tag": self.tag_size} if self.tags else {}
        return tag | {"head_distance": distance, "tail_distance": distance}


def entity_distances(batch: Batch) -> tuple[Tensor, Tensor]:
    """Each token's distance from the head and from the tail. Padding is never at 0."""
    return batch.channels[..., -2] - MAX_DISTANCE, batch.channels[..., -1] - MAX_DISTANCE
