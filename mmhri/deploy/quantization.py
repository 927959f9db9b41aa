"""Putting INT8 into an ONNX graph, with ONNX Runtime's quantiser."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
from onnxruntime.quantization import QuantType, quantize_static
from onnxruntime.quantization.quant_utils import add_pre_process_metadata

from mmhri.runtime.engines import SEVEN_BIT_MARK
from mmhri.runtime.engines.onnx_runtime import folded

Examples = Sequence[Sequence[np.ndarray]]  # each has the graph's inputs, in order
# A range is a mean over the examples' own, so that one outlier does not coarsen it.
AVERAGED_RANGES = dict(CalibMovingAverage=True, CalibMovingAverageConstant=0.1)


def _quantized(
    graph: bytes,
    pattern: str,
    examples: Examples,
    operators: list[str] | None = None,
    activation_type: QuantType = QuantType.QUInt8,
    reduce_range: bool = False,
    **options: Any,
) -> bytes:
    model = onnx.load_from_string(folded(graph))
    add_pre_process_metadata(model)  # folding is that step, which it would ask for
    names = [each.name for each in model.graph.input]
    feeds = (dict(zip(names, example, strict=True)) for example in examples)
    with TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        quantize_static(
            model,
            path,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=operators,
            nodes_to_quantize=[n.name for n in model.graph.node if re.search(pattern, n.name)],
            per_channel=True,
            reduce_range=reduce_range,
            activation_type=activation_type,
            extra_options=AVERAGED_RANGES | options,
        )
        return path.read_bytes()


def int8_throughout(
    graph: bytes, pattern: str, examples: Examples, seven_bits: bool = True
) -> bytes:
    """Quantise every node whose name matches, sums and outputs too, as ONNX Runtime needs.

    Args:
        seven_bits: For the weights, so that without VNNI the 16-bit sum of two products cannot
            saturate. DETR loses too much by it.
    """
    model = onnx.load_from_string(_quantized(graph, pattern, examples, reduce_range=seven_bits))
    model.doc_string = SEVEN_BIT_MARK if seven_bits else ""
    return model.SerializeToString()


def int8_convolutions(graph: bytes, pattern: str, examples: Examples, signed: bool) -> bytes:
    """Quantise the inputs and weights of the convolutions whose names match, and nothing else.

    Args:
        signed: Use int8 about zero, which is all that TensorRT takes, and not uint8.
    """
    return _quantized(
        graph,
        pattern,
        examples,
        operators=["Conv"],
        activation_type=QuantType.QInt8 if signed else QuantType.QUInt8,
        ActivationSymmetric=signed,
        OpTypesToExcludeOutputQuantization=["Conv"],
        QuantizeBias=False,  # TensorRT takes no int32
    )
