"""Examples as integer arrays, and batches of them with little padding."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from capsrel.features.encoder import Encoder
from capsrel.records import Example, Label

_POOL = 50  # batches sorted together: enough to cut padding, few enough to mix every epoch anew


class Batch(NamedTuple):
    words: Tensor
    """(batch, length)"""
    channels: Tensor
    """(batch, length, channels)"""
    lengths: Tensor
    """(batch,), always on the CPU, where cuDNN wants it."""

    def to(self, device: torch.device) -> "Batch":
        return Batch(move(self.words, device), move(self.channels, device), self.lengths)


def move(tensor: Tensor, device: torch.device) -> Tensor:
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@dataclass(frozen=True)
class Encoded:
    """Every token of every example, end to end."""

    tokens: np.ndarray
    """(tokens, 1 + channels)"""
    starts: np.ndarray
    lengths: np.ndarray
    targets: np.ndarray
    """Each example's place in the labels, or -1."""

    @classmethod
    def of(
        cls, examples: Iterable[Example], encoder: Encoder, labels: Sequence[Label] = ()
    ) -> "Encoded":
        place: dict[Label | None, int] = {label: index for index, label in enumerate(labels)}
        columns = [array("i") for _ in range(1 + len(encoder.channels))]
        lengths, targets = array("q"), array("q")
        for example in examples:
            encoded = encoder.encode(example)
            for column, ids in zip(columns, encoded, strict=True):
                column.extend(ids)
            lengths.append(len(encoded[0]))
            targets.append(place.get(example.label, -1))
        sizes = np.array(lengths, np.int64)
        return cls(np.column_stack(columns), sizes.cumsum() - sizes, sizes, np.array(targets))

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, rows: np.ndarray) -> Batch:
        lengths = self.lengths[rows]
        steps = np.arange(lengths.max())
        real = steps < lengths[:, None]
        padded = self.tokens[(self.starts[rows, None] + steps) * real] * real[..., None]
        ids = torch.from_numpy(padded).long()
        return Batch(ids[..., 0], ids[..., 1:], torch.from_numpy(lengths))

    def shuffled_batches(self, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Rows for one epoch, each batch of about one length."""
        batches = []
        for pool in _chunks(rng.permutation(len(self)), size * _POOL):
            batches += _chunks(pool[np.argsort(self.lengths[pool], kind="stable")], size)
        return [batches[index] for index in rng.permutation(len(batches))]

    def sorted_batches(self, size: int) -> list[np.ndarray]:
        return _chunks(np.argsort(self.lengths, kind="stable"), size)


def _chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
