"""Inference engines behind one interface. Each imports its library when it is asked for."""

from __future__ import annotations

import os
import sys
from typing import Callable, List

import numpy as np

from mmhri.runtime.errors import InputError, require

Engine = Callable[..., List[np.ndarray]]  # a graph's inputs, in order, to its outputs


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _onnxruntime(graph: bytes, threads: int) -> Engine:
    import onnxruntime
    from onnxruntime.capi import onnxruntime_pybind11_state as state

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # failures are raised
    # Threads that kept spinning between frames would take a core from the robot's other work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.dynamic_block_base", "4")  # evens out slow threads
    try:
        session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except (state.Fail, state.InvalidArgument, state.InvalidGraph, state.InvalidProtobuf) as error:
        raise InputError(f"ONNX Runtime cannot load its graph: {error}") from error
    names = [argument.name for argument in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs)))


def _openvino(graph: bytes, threads: int) -> Engine:
    # OpenVINO imports its converter if it can, and importing the converter sends telemetry.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    core = openvino.Core()
    settings = dict(INFERENCE_NUM_THREADS=threads, INFERENCE_PRECISION_HINT="f32")
    settings["ENABLE_CPU_PINNING"] = False
    request = core.compile_model(core.read_model(graph), "CPU", settings).create_infer_request()
    return lambda *inputs: list(request.infer(list(inputs), share_inputs=True).values())


BACKENDS = dict(auto=_onnxruntime, onnxruntime=_onnxruntime, openvino=_openvino)


def check_backend(backend: str) -> None:
    if backend not in BACKENDS:
        raise InputError(f"this version has no {backend} back end; it has {', '.join(BACKENDS)}")
    if backend == "openvino":
        require("openvino", "all", "the openvino back end")


def load_engine(graph: bytes, backend: str = "auto", threads: int = 1) -> Engine:
    check_backend(backend)
    return BACKENDS[backend](graph, threads)


def load_network(
    graph: bytes, backend: str, threads: int = 1
) -> Callable[[np.ndarray], np.ndarray]:
    """Load a graph that has one input and one output."""
    engine = load_engine(graph, backend, threads)
    return lambda array: engine(array)[0]
