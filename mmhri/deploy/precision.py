"""Measuring an ONNX graph's tensors, and putting float16 where they allow it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import onnx
from onnx import helper

from mmhri.runtime.engines import available_cores, load_engine
from mmhri.runtime.engines.float16 import SAFE_IN_FLOAT16, Float16Plan


def float16_peaks(
    model: onnx.ModelProto, examples: Iterable[Sequence[np.ndarray]]
) -> dict[str, float]:
    """Give the largest magnitude of each tensor that could be float16, in a folded graph."""
    plan = Float16Plan(model)
    names = sorted(
        {name for node in plan.chosen.values() for name in (*plan.operands(node), *node.output)}
    )
    measuring = onnx.ModelProto()
    measuring.CopyFrom(model)
    del measuring.graph.output[:]
    for name in names:
        size, peak = f"{name}.size", f"{name}.peak"
        measuring.graph.node.append(helper.make_node("Abs", [name], [size]))
        measuring.graph.node.append(helper.make_node("ReduceMax", [size], [peak], keepdims=0))
        measuring.graph.output.append(helper.make_empty_tensor_value_info(peak))
    engine = load_engine(measuring.SerializeToString(), "onnxruntime", available_cores())
    peaks = np.max([engine(*example) for example in examples], axis=0)
    return dict(zip(names, peaks.tolist(), strict=True))


def as_float16(model: onnx.ModelProto, examples: Sequence[Sequence[np.ndarray]]) -> None:
    """Put a folded graph's layers in float16, except where the examples come near overflow."""
    peaks = float16_peaks(model, examples)
    overflowing = [name for name, peak in peaks.items() if not peak < SAFE_IN_FLOAT16]
    Float16Plan(model, overflowing).apply()
