"""Capsules, routing and the margin loss (sections 3.4 and 3.5)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from capsrel.kernels import fused_routing, kernels_apply


def squash(u: Tensor) -> Tensor:
    """Eq. 12, over the last axis."""
    squared = u.square().sum(-1, keepdim=True)
    return u * (squared / (0.5 + squared) / torch.sqrt(squared + 1e-9))


def leaky_softmax(logits: Tensor) -> Tensor:
    """Softmax over the parents and one more, which takes the children that fit none."""
    return F.pad(logits, (0, 1)).softmax(-1)[..., :-1]


class RoutedCapsules(nn.Module):
    """Letters: b batch, i children, j parents, d a child's size, e a parent's size."""

    def __init__(self, children: int, parents: int, size: int, rounds: int) -> None:
        super().__init__()
        # Xavier's bound for each d-by-e matrix; over the whole tensor, capsules would start at 0.
        bound = (3 / size) ** 0.5
        self.W = nn.Parameter(torch.empty(children, parents, size, size).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(children, parents, size))
        self.rounds = rounds

    def forward(self, u: Tensor) -> Tensor:
        """(b, i, d) to (b, j, e)."""
        if kernels_apply(u):
            return fused_routing(u, self.W, self.bias, self.rounds)
        u_hat = torch.einsum("bid,ijde->bije", u, self.W) + self.bias  # eq. 13
        logits = u_hat.new_zeros(u_hat.shape[:3])
        for round_ in range(self.rounds):  # Algorithm 1
            v = squash(torch.einsum("bij,bije->bje", leaky_softmax(logits), u_hat))
            if round_ < self.rounds - 1:
                logits = logits + torch.einsum("bije,bje->bij", u_hat, v)
        return v


def margin_loss(lengths: Tensor, targets: Tensor) -> Tensor:
    """Eq. 14 for each example, summed over classes. The optimiser adds the L2 term."""
    present = targets[:, None] == torch.arange(lengths.size(1), device=lengths.device)
    too_short = F.relu(0.9 - lengths).square()
    too_long = F.relu(lengths - 0.1).square()
    return torch.where(present, too_short, 0.5 * too_long).sum(1)
