"""Convolution over tokens."""

from torch import Tensor, nn
from torch.nn import functional as F


class Convolution(nn.Module):
    """A window centred on each token. It sees zeros beyond the text, so any length will do."""

    def __init__(self, input_size: int, filters: int, width: int, stride: int = 1) -> None:
        super().__init__()
        self.filters = nn.Conv1d(input_size, filters, width, stride)
        self.overhang = (width - 1) // 2, width // 2

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        """(batch, length, input) to (batch, length / stride, filters)."""
        return self.filters(F.pad((x * real[..., None]).mT, self.overhang)).mT
