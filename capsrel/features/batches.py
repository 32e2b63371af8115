"""A batch as tensors."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from capsrel.features.encoded import Encoded
from capsrel.features.vocabulary import PADDING_ID


class Batch(NamedTuple):
    words: Tensor
    """(batch, length)"""
    channels: Tensor
    """(batch, length, channels)"""
    lengths: Tensor
    """(batch,), always on the CPU, where cuDNN wants it."""

    @classmethod
    def of(cls, encoded: Encoded, rows: np.ndarray) -> "Batch":
        return cls(*map(torch.from_numpy, encoded.padded(rows)))

    @property
    def real(self) -> Tensor:
        """(batch, length), false at padding."""
        return self.words != PADDING_ID

    def to(self, device: torch.device) -> "Batch":
        return Batch(move(self.words, device), move(self.channels, device), self.lengths)


def move(tensor: Tensor, device: torch.device) -> Tensor:
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
