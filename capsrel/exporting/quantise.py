"""The GRUs of a float32 graph in 8-bit integers.

ONNX Runtime has no quantised GRU, so each direction becomes a `Scan` over integer products.
"""

from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

RUNTIME_DOMAIN = "com.microsoft"
# Seven bits of a weight, because without VNNI x86 sums pairs of products in 16 bits.
_WEIGHT_LIMIT = 64
_STATE_STEP = np.float32(1 / 127)  # a GRU's state lies between -1 and 1


class _Builder:
    def __init__(self, prefix: str) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = (f"{prefix}/{number}" for number in count())

    def name(self) -> str:
        return next(self._names)

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [self.name() for _ in range(outputs)]
        values = [self._value(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, values, names, **attributes))
        return names[0] if outputs == 1 else names

    def linear(self, x: str, step: Any, zero: Any, weight: np.ndarray, bias: np.ndarray) -> str:
        """x @ weight.T + bias, for x in uint8. Each output has its own scale."""
        scale = np.abs(weight).max(1).clip(min=1e-12) / _WEIGHT_LIMIT
        integers = np.round(weight.T / scale).astype(np.int8)
        inputs = x, integers, step, scale, zero, "", bias
        return self.op("MatMulIntegerToFloat", *inputs, domain=RUNTIME_DOMAIN)

    def _value(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), self.name()))
        return self.constants[-1].name


def quantise(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type != "GRU":
            nodes.append(node)
            continue
        x, *weights, lengths = node.input
        build = _Builder(node.output[0])
        arrays = [numpy_helper.to_array(constants[name]) for name in weights]
        states = _bigru(build, x, lengths, *arrays)
        nodes += [*build.nodes, helper.make_node("Identity", [states], node.output[:1])]
        constants |= {tensor.name: tensor for tensor in build.constants}

    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in constants.items() if name in used]
    quantised = helper.make_graph(nodes, graph.name, graph.input, graph.output, kept)
    imports = [*model.opset_import, helper.make_opsetid(RUNTIME_DOMAIN, 1)]
    return helper.make_model(quantised, opset_imports=imports, ir_version=model.ir_version)


def _bigru(b: _Builder, x: str, lengths: str, W: np.ndarray, R: np.ndarray, B: np.ndarray) -> str:
    """(length, batch, input) to (length, direction, batch, hidden), as the GRU operator does."""
    lengths = b.op("Cast", lengths, to=onnx.TensorProto.INT64)
    state_shape = b.op("Concat", b.op("Shape", lengths), np.array([R.shape[2]]), axis=0)
    zeros = b.op("ConstantOfShape", state_shape)
    integers, step, zero = b.op("DynamicQuantizeLinear", x, outputs=3)

    def reverse(steps: str) -> str:
        return b.op("ReverseSequence", steps, lengths, time_axis=0, batch_axis=1)

    def scan(steps: str, direction: int) -> str:
        body = _step(b.name(), step, zero, W[direction], R[direction], *np.split(B[direction], 2))
        return b.op("Scan", zeros, steps, outputs=2, body=body, num_scan_inputs=1)[1]

    both = scan(integers, 0), reverse(scan(reverse(integers), 1))
    return b.op("Concat", *(b.op("Unsqueeze", states, np.array([1])) for states in both), axis=1)


def _step(
    name: str, step: str, zero: str, W: np.ndarray, R: np.ndarray, b_x: np.ndarray, b_h: np.ndarray
) -> Any:
    b = _Builder(name)
    h, x = b.name(), b.name()
    middle = np.uint8(128)
    h_integers = b.op("QuantizeLinear", h, _STATE_STEP, middle)
    gates = zip(*(np.split(array, 3) for array in (W, R, b_x, b_h)), strict=True)
    (x_z, h_z), (x_r, h_r), (x_n, h_n) = (
        (b.linear(x, step, zero, w, bx), b.linear(h_integers, _STATE_STEP, middle, r, bh))
        for w, r, bx, bh in gates
    )
    z, r = b.op("Sigmoid", b.op("Add", x_z, h_z)), b.op("Sigmoid", b.op("Add", x_r, h_r))
    n = b.op("Tanh", b.op("Add", x_n, b.op("Mul", r, h_n)))
    new = b.op("Add", n, b.op("Mul", z, b.op("Sub", h, n)))

    def matrix(name: str, kind: int = onnx.TensorProto.FLOAT) -> Any:
        return helper.make_tensor_value_info(name, kind, [None, None])

    inputs = [matrix(h), matrix(x, onnx.TensorProto.UINT8)]
    outputs = [matrix(new), matrix(b.op("Identity", new))]
    return helper.make_graph(b.nodes, name, inputs, outputs, b.constants)
