"""Capsules, routing and the margin loss (sections 3.4 and 3.5)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from capsrel.errors import CapsrelError
from capsrel.kernels import fused_routing, kernels_apply


def capsules_in(hidden_size: int, capsule_size: int) -> int:
    if hidden_size % capsule_size:
        raise CapsrelError("hidden_size must be a multiple of capsule_size. Change either.")
    return hidden_size // capsule_size


def squash(u: Tensor, half_at: float = 0.5) -> Tensor:
    """Eq. 12, over the last axis. A vector of squared length `half_at` gets the length 0.5."""
    squared = u.square().sum(-1, keepdim=True)
    return u * (squared / (half_at + squared) / torch.sqrt(squared + 1e-9))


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


class TokenCapsules(nn.Module):
    """Routes the k capsules of every token, with weights that all positions share.

    Sharing lets the children be summed before they are transformed, so no votes are ever formed.
    The squash and softmax are Sabour et al.'s, or if `leaky` Heng and Li's.

    Letters: b batch, l length, k children of a token, j parents, d and e their sizes.
    """

    def __init__(
        self, k: int, size: int, parents: int, parent_size: int, rounds: int, leaky: bool = False
    ) -> None:
        super().__init__()
        bound = (6 / (size + parent_size) / k) ** 0.5  # or long texts would start saturated
        self.W = nn.Parameter(torch.empty(k, parents, size, parent_size).uniform_(-bound, bound))
        self.rounds, self.leaks, self.half_at = rounds, int(leaky), 0.5 if leaky else 1.0

    def forward(self, states: Tensor, shares: Tensor) -> Tensor:
        """(b, l, k * d) to (b, j, e). Each token counts by its share, (b, l): padding's is 0."""
        k, parents, size, _ = self.W.shape
        u = squash(states.unflatten(-1, (k, size)).transpose(1, 2).contiguous(), self.half_at)
        counted = u * shares[:, None, :, None]  # (b, k, l, d)
        sums = counted.sum(2, keepdim=True).expand(-1, -1, parents, -1) / (parents + self.leaks)
        v = self._parents(sums)
        queries = torch.zeros_like(sums)  # a logit is a child's product with its parent's query
        for _ in range(1, self.rounds):
            queries = queries + torch.einsum("bje,kjde->bkjd", v, self.W)
            logits = F.pad(queries, (0, 0, 0, self.leaks)) @ u.mT
            v = self._parents(logits.softmax(2)[:, :, :parents] @ counted)
        return v

    def _parents(self, sums: Tensor) -> Tensor:
        return squash(torch.einsum("bkjd,kjde->bje", sums, self.W), self.half_at)


def margin_loss(lengths: Tensor, targets: Tensor) -> Tensor:
    """Eq. 14 for each example, summed over classes. The optimiser adds the L2 term."""
    present = targets[:, None] == torch.arange(lengths.size(1), device=lengths.device)
    too_short = F.relu(0.9 - lengths).square()
    too_long = F.relu(lengths - 0.1).square()
    return torch.where(present, too_short, 0.5 * too_long).sum(1)
