"""Editing ONNX graphs without ONNX Runtime, which a Jetson may be unable to import."""

from __future__ import annotations

from collections import Counter
from typing import Iterable, Mapping

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

DEFAULT_EPSILON = 1e-5  # BatchNormalization's, in the ONNX standard


def weights_of(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    return {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}


def rewrite(
    graph: onnx.GraphProto, nodes: Iterable[onnx.NodeProto], weights: Mapping[str, np.ndarray]
) -> None:
    """Give a graph new nodes, and those of the weights that they use."""
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    used = {name for node in copies for name in node.input} | {each.name for each in graph.output}
    del graph.node[:], graph.value_info[:], graph.initializer[:]
    graph.node.extend(copies)
    graph.initializer.extend(
        numpy_helper.from_array(array, name) for name, array in weights.items() if name in used
    )


def _without_constants(model: onnx.ModelProto, weights: dict) -> list[onnx.NodeProto]:
    """Add to ``weights`` all that no input affects, and give the other nodes."""
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    nodes = []
    for node in model.graph.node:
        inputs = [name for name in node.input if name]  # an optional one that is left out is ""
        if all(name in weights for name in inputs):
            feeds = {name: weights[name] for name in inputs}
            outputs = ReferenceEvaluator(node, opsets=opsets).run(None, feeds)
            weights.update(zip(node.output, map(np.asarray, outputs)))
        else:
            nodes.append(node)
    return nodes


def _absorb_norm(conv: onnx.NodeProto, norm: onnx.NodeProto, weights: dict) -> None:
    gamma, beta, mean, variance = (weights[name] for name in norm.input[1:])
    attributes = {each.name: helper.get_attribute_value(each) for each in norm.attribute}
    gain = gamma / np.sqrt(variance + np.float32(attributes.get("epsilon", DEFAULT_EPSILON)))
    kernel = weights[conv.input[1]]  # (output channels, ...)
    bias = weights[conv.input[2]] if len(conv.input) > 2 else 0
    output = norm.output[0]
    weights[f"{output}.kernel"] = np.einsum("o...,o->o...", kernel, gain)
    weights[f"{output}.bias"] = (bias - mean) * gain + beta
    conv.input[1:] = [f"{output}.kernel", f"{output}.bias"]
    conv.output[0] = output


def fold(model: onnx.ModelProto) -> None:
    """Compute a graph's constants, and merge each batch norm into the convolution before it."""
    weights = weights_of(model.graph)
    nodes = _without_constants(model, weights)
    readers = Counter(name for node in nodes for name in node.input)
    readers.update(output.name for output in model.graph.output)
    convolutions = {
        node.output[0]: node
        for node in nodes
        if node.op_type == "Conv"
        and readers[node.output[0]] == 1
        and all(name in weights for name in node.input[1:])
    }
    kept = []
    for node in nodes:
        if node.op_type == "BatchNormalization" and node.input[0] in convolutions:
            _absorb_norm(convolutions[node.input[0]], node, weights)
        else:
            kept.append(node)
    rewrite(model.graph, kept, weights)
