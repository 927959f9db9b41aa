"""Editing exported ONNX graphs."""

from __future__ import annotations

from typing import Iterator, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.utils import Extractor


def _restore_shared_weights(graph: onnx.GraphProto) -> None:
    """The exporter stores equal weights once. Give each its own name, as checkpoints have."""
    weights = {weight.name: weight for weight in graph.initializer}
    for node in list(graph.node):
        if node.op_type == "Identity" and node.input[0] in weights:
            graph.initializer.append(weights[node.input[0]])
            graph.initializer[-1].name = node.output[0]
            graph.node.remove(node)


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
    _restore_shared_weights(whole.graph)
    extractor = Extractor(whole)
    for inputs, outputs in ends:
        model = extractor.extract_model(list(inputs), list(outputs))
        del model.graph.value_info[:]
        if half:
            _store_as_float16(model.graph)
        yield model.SerializeToString()
