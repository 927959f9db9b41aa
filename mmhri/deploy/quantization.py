"""Putting INT8 into an ONNX graph."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_static

from mmhri.runtime.engines.folding import rewrite, weights_of
from mmhri.runtime.engines.onnx_runtime import folded

Ranges = Mapping[str, Sequence[float]]  # a tensor's lowest and highest value


def int8_sites(model: onnx.ModelProto, pattern: str) -> list[str]:
    """List the tensors that enter the convolutions whose names, such as ``layer1/conv2``, match."""
    chosen = (n for n in model.graph.node if n.op_type == "Conv" and re.search(pattern, n.name))
    return list(dict.fromkeys(node.input[0] for node in chosen))


def as_int8(model: onnx.ModelProto, ranges: Ranges, signed: bool) -> None:
    """Quantise the tensors in ``ranges``, and the weights of the convolutions that read them.

    Args:
        signed: Use int8 about zero, which is all that TensorRT takes, and not uint8.
    """
    graph, nodes = model.graph, []
    weights = {weight.name: weight for weight in graph.initializer}

    def constants(stem: str, *arrays: np.ndarray) -> list[str]:
        names = [f"{stem}.{index}" for index in range(len(arrays))]
        graph.initializer.extend(map(numpy_helper.from_array, arrays, names))
        return names

    for node in graph.node:
        if node.op_type == "Conv" and node.input[0] in ranges:
            weight, stem = numpy_helper.to_array(weights[node.input[1]]), f"{node.name}.int8"
            scale = np.maximum(np.abs(weight).max((1, 2, 3)), 1e-8) / np.float32(127)
            levels = np.round(weight / scale[:, None, None, None]).astype(np.int8)
            parts = constants(stem, levels, scale, np.zeros(len(scale), np.int8))
            nodes.append(helper.make_node("DequantizeLinear", parts, [stem], axis=0))
            node.input[1] = stem
        node.input[:] = [f"{name}.rounded" if name in ranges else name for name in node.input]
        nodes.append(node)
        for name in ranges.keys() & set(node.output):
            low, high = min(ranges[name][0], 0), max(ranges[name][1], 1e-6)
            step = max(-low, high) / 127 if signed else (high - low) / 255
            zero = np.array(0, np.int8) if signed else np.array(round(-low / step), np.uint8)
            grid = constants(f"{name}.grid", np.array(step, np.float32), zero)
            nodes.append(helper.make_node("QuantizeLinear", [name, *grid], [f"{name}.levels"]))
            nodes.append(
                helper.make_node("DequantizeLinear", [f"{name}.levels", *grid], [f"{name}.rounded"])
            )
    rewrite(graph, nodes, weights_of(graph))


def int8_throughout(graph: bytes, pattern: str, examples: Sequence[Sequence[np.ndarray]]) -> bytes:
    """Quantise every node whose name matches, sums and outputs too, as ONNX Runtime needs."""
    model = onnx.load_from_string(folded(graph))
    feeds = (
        dict(zip((i.name for i in model.graph.input), example, strict=True)) for example in examples
    )
    with TemporaryDirectory() as folder:
        quantize_static(
            model,
            Path(folder, "int8.onnx"),
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            per_channel=True,
            activation_type=QuantType.QUInt8,
            nodes_to_quantize=[n.name for n in model.graph.node if re.search(pattern, n.name)],
            extra_options=dict(CalibMovingAverage=True, CalibMovingAverageConstant=0.1),
        )
        return Path(folder, "int8.onnx").read_bytes()
