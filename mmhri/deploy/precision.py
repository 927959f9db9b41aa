"""Measuring an ONNX graph's tensors, and putting float16 where they allow it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import onnx
from onnx import helper

from mmhri.runtime.engines import available_cores, load_engine
from mmhri.runtime.engines.float16 import SAFE_IN_FLOAT16, Float16Plan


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


def float16_peaks(
    model: onnx.ModelProto, examples: Iterable[Sequence[np.ndarray]]
) -> dict[str, float]:
    """Give the largest magnitude of each tensor that could be float16, in a folded graph."""
    plan = Float16Plan(model)
    names = sorted(
        {name for node in plan.chosen.values() for name in (*plan.operands(node), *node.output)}
    )
    peaks = np.abs(measure_ranges(model, names, examples)).max(axis=(0, 2))
    return dict(zip(names, peaks.tolist(), strict=True))


def as_float16(model: onnx.ModelProto, examples: Sequence[Sequence[np.ndarray]]) -> None:
    """Put a folded graph's layers in float16, except where the examples come near overflow."""
    peaks = float16_peaks(model, examples)
    overflowing = [name for name, peak in peaks.items() if not peak < SAFE_IN_FLOAT16]
    Float16Plan(model, overflowing).apply()
