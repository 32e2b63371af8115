"""A model as a float32 ONNX graph."""

import copy
import logging
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from capsrel.features.batches import Batch
from capsrel.inference.exported import INPUTS
from capsrel.kernels import plain_layers
from capsrel.layers.capsules import RoutedCapsules, squash
from capsrel.layers.recurrent import BiGRU
from capsrel.models.base import Model

OPSET = 18


class _GraphBiGRU(nn.Module):
    """ONNX's own GRU operator. Traced, torch's packed GRU fails or forgets the lengths."""

    def __init__(self, gru: BiGRU) -> None:
        super().__init__()
        self.hidden_size = gru.hidden_size
        w_ih, w_hh, b_ih, b_hh = (
            torch.stack([_update_gate_first(weight) for weight in directions])
            for directions in zip(*gru.all_weights, strict=True)
        )
        self.weights = nn.ParameterList([w_ih, w_hh, torch.cat([b_ih, b_hh], 1)])

    def states(self, x: Tensor, lengths: Tensor) -> Tensor:
        states = torch.onnx.ops.symbolic(
            "GRU",
            [x.transpose(0, 1), *self.weights, lengths.int()],
            {
                "direction": "bidirectional",
                "hidden_size": self.hidden_size,
                "linear_before_reset": 1,
            },
            dtype=x.dtype,
            shape=(x.size(1), 2, x.size(0), self.hidden_size),
            version=OPSET,
        )
        return states.permute(1, 2, 0, 3)


def _update_gate_first(weight: Any) -> Tensor:
    r, z, n = weight.detach().chunk(3)
    return torch.cat([z, r, n])


class _GraphCapsules(nn.Module):
    """Routing as matrix products with the children innermost; ONNX Runtime's Einsum is slow."""

    def __init__(self, capsules: RoutedCapsules) -> None:
        super().__init__()
        self.rounds, self.parents = capsules.rounds, capsules.W.size(1)
        with_bias = torch.cat([capsules.W.transpose(1, 2), capsules.bias[:, None]], 1)
        self.weights = nn.Parameter(with_bias.flatten(2))  # (i, d + 1, j * e)

    def forward(self, u: Tensor) -> Tensor:
        batch, children, size = u.shape
        votes = nn.functional.pad(u.transpose(0, 1), (0, 1), value=1.0) @ self.weights
        votes = votes.view(children, -1).T.reshape(batch, self.parents, size, children)
        c = u.new_full((1, 1, children, 1), 1 / (self.parents + 1))
        v = squash((votes @ c.view(children, 1)).squeeze(-1))
        logits = None
        for _ in range(1, self.rounds):
            agreement = (v.unsqueeze(2) @ votes).squeeze(2)  # (b, j, i)
            logits = agreement if logits is None else logits + agreement
            exp = logits.exp()  # each round adds at most a vote's length, so this cannot overflow
            c = exp / (1 + exp.sum(1, keepdim=True))
            v = squash((votes @ c.unsqueeze(-1)).squeeze(-1))
        return v


_STAND_INS: dict[type, Any] = {BiGRU: _GraphBiGRU, RoutedCapsules: _GraphCapsules}


class _Confidences(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = copy.deepcopy(model)
        for name, layer in model.named_modules():
            if stand_in := _STAND_INS.get(type(layer)):
                self.model.set_submodule(name, stand_in(layer))

    def forward(self, words: Tensor, channels: Tensor, lengths: Tensor) -> Tensor:
        return self.model.confidences(self.model(Batch(words, channels, lengths)))


def trace(model: Model, example: Batch) -> Any:
    """An `onnx.ModelProto` for any batch size and length."""
    batch, length = torch.export.Dim("batch"), torch.export.Dim("length")
    shapes = {0: batch, 1: length}, {0: batch, 1: length}, {0: batch}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with plain_layers(), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Confidences(model).eval(),
            tuple(example),
            input_names=INPUTS,
            output_names=["confidences"],
            dynamic_shapes=shapes,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    return graph
