"""Putting a graph's layers with weights in float16, for a GPU.

Norms, attention and decoding stay in float32: float16 has three digits, and holds whole numbers
only up to 2048.
"""

from __future__ import annotations

import logging
from typing import Callable, Collection, Iterable

import numpy as np
import onnx
from onnx import TensorProto, helper

from mmhri.runtime.engines import FLOAT16_MARK, Engine
from mmhri.runtime.engines.folding import fold, rewrite, weights_of

SAFE_IN_FLOAT16 = 16_000  # a quarter of the largest float16, as a margin for other inputs
PRODUCTS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
GATES = {"HardSigmoid", "Sigmoid"}
# Between two layers with weights, these stay in float16, so that an engine can fuse them.
LINKS = {
    *GATES,
    *("Clip", "HardSwish", "LeakyRelu", "Relu"),
    *("AveragePool", "GlobalAveragePool", "MaxPool", "Resize"),
    *("Add", "Concat", "DepthToSpace", "Flatten", "Pad", "Reshape", "Slice", "Split", "Transpose"),
}


def _float_tensors(model: onnx.ModelProto) -> set[str]:
    graph = onnx.shape_inference.infer_shapes(model).graph
    typed = (*graph.value_info, *graph.input, *graph.output)
    floats = {each.name for each in typed if each.type.tensor_type.elem_type == TensorProto.FLOAT}
    return floats | {each.name for each in graph.initializer if each.data_type == TensorProto.FLOAT}


class Float16Plan:
    """Chooses the nodes of a folded graph that can run in float16, and then converts them.

    Attributes:
        chosen: Those nodes, by the name of their first output.
    """

    def __init__(self, model: onnx.ModelProto, overflowing: Collection[str] = ()) -> None:
        self.graph = model.graph
        self.weights = weights_of(model.graph)
        self.floats = _float_tensors(model)
        self.chosen: dict[str, onnx.NodeProto] = {}
        too_large = {
            name
            for name, weight in self.weights.items()
            if name in self.floats and np.abs(weight).max(initial=0) >= SAFE_IN_FLOAT16
        }
        unsafe = too_large.union(overflowing)
        links, in_float16 = self._links_toward_layers(), set(self.weights)
        for node in self.graph.node:
            operands = self.operands(node)
            follows = node.output[0] in links and in_float16.issuperset(operands)
            safe = unsafe.isdisjoint([*operands, *node.output])
            if operands and safe and (follows or self._is_layer(node)):
                self.chosen[node.output[0]] = node
                in_float16.update(node.output)

    def operands(self, node: onnx.NodeProto) -> list[str]:
        """Give the inputs that share the node's precision. Resize's scales are always float32."""
        inputs = node.input[:1] if node.op_type == "Resize" else node.input
        return [name for name in inputs if name in self.floats]

    def _is_layer(self, node: onnx.NodeProto) -> bool:
        """A product of two activations is attention's logits, or decodes a position."""
        return node.op_type in PRODUCTS and node.input[1] in self.weights

    def _links_toward_layers(self) -> set[str]:
        """Name the links that lead to a layer. Those after the last one decode its output."""
        gates = {node.output[0] for node in self.graph.node if node.op_type in GATES}
        links: set[str] = set()
        toward_layer: set[str] = set()
        for node in reversed(self.graph.node):
            gating = node.op_type == "Mul" and not gates.isdisjoint(node.input)  # cannot overflow
            if (gating or node.op_type in LINKS) and not toward_layer.isdisjoint(node.output):
                links.add(node.output[0])
            if node.output[0] in links or self._is_layer(node):
                toward_layer.update(node.input)
        return links

    def apply(self) -> None:
        """Convert the chosen nodes, with a cast wherever the two precisions meet."""
        nodes: list[onnx.NodeProto] = []
        narrow: set[str] = set()  # the tensors that exist in float16
        only_narrow: set[str] = set()  # those of them that do not exist in float32 yet

        def narrowed(name: str) -> str:
            if name in self.weights:
                self.weights[name + FLOAT16_MARK] = self.weights[name].astype(np.float16)
            elif name not in narrow:
                nodes.append(_cast(name, name + FLOAT16_MARK, TensorProto.FLOAT16))
                narrow.add(name)
            return name + FLOAT16_MARK

        def widen(names: Iterable[str]) -> None:
            for name in sorted(only_narrow.intersection(names)):
                nodes.append(_cast(name + FLOAT16_MARK, name, TensorProto.FLOAT))
                only_narrow.remove(name)

        for node in self.graph.node:
            if node.output[0] in self.chosen:
                operands = self.operands(node)
                node.input[:] = [narrowed(n) if n in operands else n for n in node.input]
                narrow.update(node.output)
                only_narrow.update(node.output)
                node.output[:] = [name + FLOAT16_MARK for name in node.output]
                node.name = node.output[0]
            else:
                widen(node.input)
            nodes.append(node)
        widen(output.name for output in self.graph.output)
        rewrite(self.graph, nodes, self.weights)


def _cast(source: str, target: str, element_type: int) -> onnx.NodeProto:
    return helper.make_node("Cast", [source], [target], to=element_type)


def lowered(graph: bytes) -> bytes | None:
    """Make a graph whose weights are stored in float16 compute in it too. Others give None."""
    model = onnx.load_from_string(graph)
    halves = {w.name for w in model.graph.initializer if w.data_type == TensorProto.FLOAT16}
    operators = {node.op_type for node in model.graph.node}
    readers = {node.op_type for node in model.graph.node if not halves.isdisjoint(node.input)}
    if readers != {"Cast"} or "QuantizeLinear" in operators:
        return None
    fold(model)
    Float16Plan(model).apply()
    return model.SerializeToString()


def load(load_graph: Callable[[bytes], Engine], graph: bytes) -> Engine:
    """Load a graph in float16 if it allows that. Should it ever overflow, go back to float32."""
    narrow = lowered(graph)
    if narrow is None:
        return load_graph(graph)
    engine, in_float16 = load_graph(narrow), True

    def run(*inputs: np.ndarray) -> list[np.ndarray]:
        nonlocal engine, in_float16
        outputs = engine(*inputs)
        if in_float16 and not _finite(outputs) and _finite(inputs):
            logging.getLogger("mmhri").warning("A model overflowed float16. It now uses float32.")
            engine, in_float16 = load_graph(graph), False
            outputs = engine(*inputs)
        return outputs

    return run


def _finite(arrays: Iterable[np.ndarray]) -> bool:
    return all(np.isfinite(array).all() for array in arrays)
