"""ONNX Runtime on the CPU."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmhri.runtime.engines import Engine, has_fast_int8, load_failure
from mmhri.runtime.engines.jetson import import_onnxruntime

onnxruntime = import_onnxruntime()
onnxruntime.disable_telemetry_events()  # for Windows, and if it was imported before mmhri
CPU = "CPUExecutionProvider"
FATAL_ONLY = 4  # a log level: other failures are raised


def open_session(graph: bytes, options: Any, provider: Any = CPU) -> Any:
    options.log_severity_level = FATAL_ONLY
    try:
        # Its fallback to another provider would print among our results.
        return onnxruntime.InferenceSession(graph, options, [provider], enable_fallback=False)
    except Exception as error:  # its exceptions have no common base
        raise load_failure("ONNX Runtime", error) from error


def as_engine(session: Any) -> Engine:
    names = [argument.name for argument in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs)))


def session_options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that kept spinning between frames would take a core from the robot's other work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.dynamic_block_base", "4")  # evens out slow threads
    return options


def load(graph: bytes, threads: int) -> Engine:
    options = session_options(threads)
    if not has_fast_int8(graph):
        options.add_session_config_entry("session.x64quantprecision", "1")
    return as_engine(open_session(graph, options))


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
        open_session(graph, options)
        return Path(options.optimized_model_filepath).read_bytes()
