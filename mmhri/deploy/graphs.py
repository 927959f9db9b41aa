"""Editing exported ONNX graphs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper


def _part(whole: onnx.GraphProto, inputs: Sequence[str], outputs: Sequence[str]) -> onnx.GraphProto:
    """Keep what the outputs need. ONNX's own extractor takes minutes on a DETR."""
    weights, needed = {weight.name: weight for weight in whole.initializer}, set(outputs)
    nodes, copies = [], []
    for node in reversed(whole.node):
        if needed.isdisjoint(node.output):
            continue
        if node.op_type == "Identity" and node.input[0] in weights:
            # The exporter stores equal weights once. Give each its own name, as checkpoints have.
            copies.append(
                numpy_helper.from_array(
                    numpy_helper.to_array(weights[node.input[0]]), node.output[0]
                )
            )
        else:
            nodes.append(node)
            needed.update(node.input)
    ends = {each.name: each for each in (*whole.input, *whole.output)}
    kept = [weight for name, weight in weights.items() if name in needed] + copies
    return helper.make_graph(
        nodes[::-1], whole.name, [ends[n] for n in inputs], [ends[n] for n in outputs], kept
    )


def _store_as_float16(graph: onnx.GraphProto) -> None:
    """Halve the file. The weights are cast back on loading, so arithmetic stays float32."""
    widened = {}
    for weight in graph.initializer:
        array = numpy_helper.to_array(weight)
        if array.dtype == np.float32 and np.array_equal(array.astype(np.float16), array):
            weight.CopyFrom(numpy_helper.from_array(array.astype(np.float16), weight.name))
            widened[weight.name] = f"{weight.name}.float32"
    for node in graph.node:
        node.input[:] = [widened.get(name, name) for name in node.input]
    for name, wide in widened.items():
        graph.node.insert(0, helper.make_node("Cast", [name], [wide], to=onnx.TensorProto.FLOAT))


def split_graphs(path: str, ends: Sequence[tuple[list, list]], half: bool) -> Iterator[bytes]:
    """Give each part of a file's graph that leads from some inputs to some outputs."""
    whole = onnx.load(path)
    for inputs, outputs in ends:
        graph = _part(whole.graph, inputs, outputs)
        if half:
            _store_as_float16(graph)
        model = helper.make_model(
            graph, ir_version=whole.ir_version, opset_imports=whole.opset_import
        )
        yield model.SerializeToString()
