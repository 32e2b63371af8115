"""Dropout that draws four mask entries from each random number."""

import torch
from torch import Tensor, nn

_LEVELS = 1 << 16


class Dropout(nn.Dropout):
    """`nn.Dropout`, whose generator on a CPU is serial and takes a twentieth of a training step."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu):
            return super().forward(x)
        bits = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(1 << 63), None)
        uniform = bits.view(torch.int16)[: x.numel()].view(x.shape).to(x.dtype)
        return x * uniform.ge_((self.p - 0.5) * _LEVELS).div_(1 - self.p)
