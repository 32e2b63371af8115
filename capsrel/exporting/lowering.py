"""From the traced graph to the one that is saved: recurrences as loops, and products in int8.

ONNX's own GRU operator can neither be quantised nor be given its input projections.
"""

from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from capsrel.exporting.recurrent import DOMAIN

RUNTIME_DOMAIN = "com.microsoft"
# Seven bits of a weight, because without VNNI x86 sums pairs of products in 16 bits.
_WEIGHT_LIMIT = 64
_STATE_STEP, _STATE_ZERO = np.float32(1 / 127), np.uint8(128)  # a state lies between -1 and 1


class _Builder:
    def __init__(self, prefix: str, int8: bool) -> None:
        self.int8 = int8
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = (f"{prefix}/{number}" for number in count())
        self._quantised: dict[str, list[Any]] = {}

    def name(self) -> str:
        return next(self._names)

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [self.name() for _ in range(outputs)]
        values = [self._value(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, values, names, **attributes))
        return names[0] if outputs == 1 else names

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray, bounded: bool = False) -> str:
        """x @ weight.T + bias. In int8, each output has its own scale."""
        if not self.int8:
            product = self.op("MatMul", x, weight.T)
            return self.op("Add", product, bias) if bias.any() else product
        if x not in self._quantised:
            fixed = _STATE_STEP, _STATE_ZERO
            self._quantised[x] = (
                [self.op("QuantizeLinear", x, *fixed), *fixed]
                if bounded
                else self.op("DynamicQuantizeLinear", x, outputs=3)
            )
        integers, step, zero = self._quantised[x]
        scale = np.abs(weight).max(1).clip(min=1e-12) / _WEIGHT_LIMIT
        inputs = integers, np.round(weight.T / scale).astype(np.int8), step, scale, zero, "", bias
        return self.op("MatMulIntegerToFloat", *inputs, domain=RUNTIME_DOMAIN)

    def _value(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), self.name()))
        return self.constants[-1].name


def lower(model: onnx.ModelProto, int8: bool) -> onnx.ModelProto:
    graph, build = model.graph, _Builder("lowered", int8)
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.domain != DOMAIN:
            build.nodes.append(node)
            continue
        weight, bias = (numpy_helper.to_array(constants[name]) for name in node.input[-2:])
        if node.op_type == "Linear":
            build.linear(node.input[0], weight, bias)
        else:
            _recurrence(build, node.input[:3], weight, bias)
        build.nodes[-1].output[-1] = node.output[0]

    used = {name for node in build.nodes for name in node.input}
    kept = [tensor for tensor in (*graph.initializer, *build.constants) if tensor.name in used]
    lowered = helper.make_graph(build.nodes, graph.name, graph.input, graph.output, kept)
    imports = [opset for opset in model.opset_import if opset.domain != DOMAIN]
    imports += [helper.make_opsetid(RUNTIME_DOMAIN, 1)] if int8 else []
    return helper.make_model(lowered, opset_imports=imports, ir_version=model.ir_version)


def _recurrence(outer: _Builder, gates: list[str], weight: np.ndarray, bias: np.ndarray) -> None:
    """A GRU's states, (length, batch, hidden), from its three gates' input projections."""
    b = _Builder(outer.name(), outer.int8)
    h, x_r, x_z, x_n = inputs = [b.name() for _ in range(4)]
    blocks = zip(np.split(weight, 3), np.split(bias, 3), strict=True)
    h_r, h_z, h_n = (b.linear(h, *block, bounded=True) for block in blocks)
    r, z = b.op("Sigmoid", b.op("Add", x_r, h_r)), b.op("Sigmoid", b.op("Add", x_z, h_z))
    n = b.op("Tanh", b.op("Add", x_n, b.op("Mul", r, h_n)))
    new = b.op("Add", n, b.op("Mul", z, b.op("Sub", h, n)))
    outputs = _matrices([new, b.op("Identity", new)])
    step = helper.make_graph(b.nodes, b.name(), _matrices(inputs), outputs, b.constants)

    zeros = outer.op("ConstantOfShape", outer.op("Shape", gates[0], start=1))
    outer.op("Scan", zeros, *gates, outputs=2, body=step, num_scan_inputs=3)


def _matrices(names: list[str]) -> list[Any]:
    return [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [None, None]) for n in names]
