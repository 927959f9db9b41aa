"""ONNX Runtime on an NVIDIA GPU, through its CUDA provider."""

from __future__ import annotations

from mmhri.extras import install_advice
from mmhri.runtime.engines import Engine
from mmhri.runtime.engines.onnx_runtime import as_engine, onnxruntime, open_session, session_options
from mmhri.runtime.errors import InputError

CUDA = "CUDAExecutionProvider"
SETTINGS = dict(use_tf32="0")  # precision is the graph's to say


def load(graph: bytes, threads: int) -> Engine:
    if CUDA not in onnxruntime.get_available_providers():
        raise InputError(f"onnxruntime has overwritten onnxruntime-gpu: {install_advice('cuda')}")
    onnxruntime.preload_dlls()  # CUDA and cuDNN, where they came as wheels
    session = open_session(graph, session_options(threads), (CUDA, SETTINGS))
    if CUDA not in session.get_providers():  # it would run on the CPU, with only a log line
        raise InputError("ONNX Runtime cannot start CUDA or cuDNN; is the NVIDIA driver too old?")
    return as_engine(session)
