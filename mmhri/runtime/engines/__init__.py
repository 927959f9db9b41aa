"""Inference engines behind one interface. Each imports its library when it is asked for."""

from __future__ import annotations

import os
import platform
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Callable, List, NamedTuple

import numpy as np

from mmhri.runtime.engines.cuda import gpu_name
from mmhri.runtime.errors import InputError, require

Engine = Callable[..., List[np.ndarray]]  # a graph's inputs, in order, to its outputs


class Backend(NamedTuple):
    """``module`` has a ``load(graph, threads)`` that gives an engine."""

    module: str
    extra: str
    needs_gpu: bool = False


BACKENDS = dict(
    onnxruntime=Backend("mmhri.runtime.engines.onnx_runtime", "all"),
    openvino=Backend("mmhri.runtime.engines.open_vino", "openvino"),
    tensorrt=Backend("mmhri.runtime.engines.tensor_rt", "tensorrt", needs_gpu=True),
    torch=Backend("mmhri.torch_engine", "all"),
)
# Graphs below the first size take less time than a call to a GPU. Those below the second run no
# faster in OpenVINO or PyTorch than in ONNX Runtime, which starts sooner and takes less memory.
TINY, SMALL = 1 << 20, 16 << 20


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@lru_cache(maxsize=1)
def has_vnni() -> bool:
    """Say whether Linux lists VNNI. Without it, exact INT8 is no faster than float32 on x86."""
    listing = Path("/proc/cpuinfo")
    return listing.exists() and "_vnni" in listing.read_text()


def is_usable(backend: str) -> bool:
    return find_spec(backend) is not None and not (BACKENDS[backend].needs_gpu and not gpu_name())


def check_backend(backend: str) -> None:
    if backend == "auto":
        return
    if backend not in BACKENDS:
        raise InputError(f"there is no {backend} back end; there are auto, {', '.join(BACKENDS)}")
    require(backend, BACKENDS[backend].extra, f"the {backend} back end")
    if not is_usable(backend):
        raise InputError(f"the {backend} back end needs an NVIDIA GPU, and CUDA finds none")


def fastest_backend(graph_bytes: int, on_gpu: bool = True) -> str:
    on_gpu = on_gpu and graph_bytes >= TINY and gpu_name() is not None
    if on_gpu and is_usable("tensorrt"):
        return "tensorrt"
    if graph_bytes < SMALL:
        return "onnxruntime"
    if (
        on_gpu
        and is_usable("torch")
        and find_spec("onnx")
        and import_module(BACKENDS["torch"].module).has_gpu()
    ):
        return "torch"
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return "openvino" if on_x86 and is_usable("openvino") else "onnxruntime"


def load_engine(graph: bytes, backend: str = "auto", threads: int = 1) -> Engine:
    check_backend(backend)
    chosen = fastest_backend(len(graph)) if backend == "auto" else backend
    return import_module(BACKENDS[chosen].module).load(graph, threads)


def load_network(
    graph: bytes, backend: str, threads: int = 1
) -> Callable[[np.ndarray], np.ndarray]:
    """Load a graph that has one input and one output."""
    engine = load_engine(graph, backend, threads)
    return lambda array: engine(array)[0]
