"""ONNX Runtime on the CPU."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as state

from mmhri.runtime.engines import Engine, has_vnni
from mmhri.runtime.errors import InputError


def _session(graph: bytes, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    options.log_severity_level = 4  # failures are raised
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except (state.Fail, state.InvalidArgument, state.InvalidGraph, state.InvalidProtobuf) as error:
        raise InputError(f"ONNX Runtime cannot load its graph: {error}") from error


def load(graph: bytes, threads: int) -> Engine:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that kept spinning between frames would take a core from the robot's other work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.dynamic_block_base", "4")  # evens out slow threads
    if not has_vnni():  # the faster INT8 kernels would saturate
        options.add_session_config_entry("session.x64quantprecision", "1")
    session = _session(graph, options)
    names = [argument.name for argument in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs)))


def folded(graph: bytes) -> bytes:
    """Give a graph of standard operators, with its constants computed and its norms folded."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.add_session_config_entry(
        "optimization.disable_specified_optimizers", "LayerNormFusionL1"
    )
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "folded.onnx"))
        _session(graph, options)
        return Path(options.optimized_model_filepath).read_bytes()
