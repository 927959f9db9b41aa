"""Measuring an ONNX graph's tensors, and putting float16 where they allow it."""

from __future__ import annotations

from typing import Iterable, Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from mmhri.deploy.graphs import rewrite
from mmhri.runtime.engines import available_cores, load_engine

HEAVY = {"Conv", "MatMul", "Gemm"}
# These run in float16 when that is what they are given. Norms and decoding use other operators.
FOLLOWERS = {"Relu", "Clip", "MaxPool", "Add", "Reshape", "Transpose", "Resize", "Concat"}
SAFE_IN_FLOAT16 = 16_000  # a quarter of the largest float16, as a margin for other inputs


def _float_tensors(model: onnx.ModelProto) -> set[str]:
    graph = onnx.shape_inference.infer_shapes(model).graph
    typed = (*graph.value_info, *graph.input, *graph.output)
    floats = {each.name for each in typed if each.type.tensor_type.elem_type == TensorProto.FLOAT}
    return floats | {each.name for each in graph.initializer if each.data_type == TensorProto.FLOAT}


def measure_ranges(
    model: onnx.ModelProto, names: Sequence[str], examples: Iterable[Sequence[np.ndarray]]
) -> np.ndarray:
    """Give (examples, tensors, 2): each tensor's lowest and highest value on each example."""
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    del probe.graph.output[:]
    for name in names:
        for operator in ("ReduceMin", "ReduceMax"):
            probe.graph.node.append(
                helper.make_node(operator, [name], [name + operator], keepdims=0)
            )
            probe.graph.output.append(helper.make_empty_tensor_value_info(name + operator))
    engine = load_engine(probe.SerializeToString(), "onnxruntime", available_cores())
    return np.array([np.reshape(engine(*example), (-1, 2)) for example in examples])


def as_float16(model: onnx.ModelProto, examples: Sequence[Sequence[np.ndarray]]) -> None:
    """Run the convolutions and products in float16, except where the examples come near overflow.

    Products of two activations stay in float32: they are attention's logits, or weighted sums that
    decode positions.
    """
    graph, floats = model.graph, _float_tensors(model)
    weights = {weight.name: weight for weight in graph.initializer}
    watched = sorted(
        {
            name
            for node in graph.node
            if node.op_type in HEAVY | FOLLOWERS
            for name in (*node.input, *node.output)
        }
        & floats
    )
    peaks = np.abs(measure_ranges(model, watched, examples)).max((0, 2))
    safe = {name for name, peak in zip(watched, peaks) if peak < SAFE_IN_FLOAT16}
    nodes: list[onnx.NodeProto] = []
    halves: dict[str, str] = {}  # each tensor's float16 twin
    born_half: set[str] = set()
    widened: set[str] = set()

    def half(name: str) -> str:
        if name not in halves:
            halves[name] = f"{name}.float16"
            if name in weights:
                array = numpy_helper.to_array(weights[name]).astype(np.float16)
                graph.initializer.append(numpy_helper.from_array(array, halves[name]))
            else:
                nodes.append(
                    helper.make_node("Cast", [name], [halves[name]], to=TensorProto.FLOAT16)
                )
        return halves[name]

    def widen(names: Iterable[str]) -> None:
        for name in sorted(born_half.intersection(names) - widened):
            nodes.append(helper.make_node("Cast", [halves[name]], [name], to=TensorProto.FLOAT))
            widened.add(name)

    for node in graph.node:
        data = (
            node.input[:1] if node.op_type == "Resize" else [n for n in node.input if n in floats]
        )
        heavy = node.op_type in HEAVY and node.input[1] in weights
        follows = node.op_type in FOLLOWERS and all(n in born_half or n in weights for n in data)
        if data and (heavy or follows) and safe.issuperset([*data, *node.output]):
            node.input[:] = [half(name) if name in data else name for name in node.input]
            born_half.add(node.output[0])
            halves[node.output[0]] = node.output[0] = f"{node.output[0]}.float16"
        else:
            widen(node.input)
        nodes.append(node)
    widen(output.name for output in graph.output)
    rewrite(graph, nodes)
