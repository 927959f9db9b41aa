"""Inference engines behind one interface. Each imports its library when it is asked for."""

from __future__ import annotations

import logging
import os
import re
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Callable, List, NamedTuple

import numpy as np

from mmhri.extras import install_advice, is_installed, on_x86
from mmhri.runtime.engines import cuda, probe
from mmhri.runtime.errors import InputError, missing_extra

Engine = Callable[..., List[np.ndarray]]  # a graph's inputs, in order, to its outputs
FLOAT16_MARK = ".float16"  # ends the names of the nodes and tensors that were put in float16
SEVEN_BIT_MARK = "mmhri: 7-bit weights"  # the description of an INT8 graph that cannot saturate


class Backend(NamedTuple):
    """A way to run a graph.

    Attributes:
        module: The module beside this one whose ``load(graph, threads)`` gives an engine.
        extra: The extra that supplies its library, unless every install has it.
    """

    module: str
    extra: str | None = None
    needs_gpu: bool = False


BACKENDS = dict(
    onnxruntime=Backend("onnx_runtime"),
    openvino=Backend("open_vino", "openvino"),
    cuda=Backend("onnx_runtime_cuda", "cuda", needs_gpu=True),
    tensorrt=Backend("tensor_rt", "tensorrt", needs_gpu=True),
)
# Sizes of graphs, in bytes. Below the first, the CPU takes less time than a call to a GPU. Below
# the second, only TensorRT gains on ONNX Runtime's CPU, which starts sooner and takes less memory.
TINY, SMALL = 1 << 20, 16 << 20


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@lru_cache(maxsize=1)
def has_vnni() -> bool:
    """Say whether Linux lists VNNI, with which sums of 8-bit products cannot saturate."""
    listing = Path("/proc/cpuinfo")
    return listing.exists() and "_vnni" in listing.read_text()


def has_fast_int8(graph: bytes) -> bool:
    """Say whether x86's fast INT8 kernels are exact for a graph. The others gain nothing."""
    return has_vnni() or (on_x86() and SEVEN_BIT_MARK.encode() in graph)


def check_backend(backend: str) -> None:
    """Refuse a back end that is unknown, is not installed, or lacks its GPU."""
    if backend == "auto":
        return
    if backend not in BACKENDS:
        raise InputError(f"there is no {backend} back end; there are auto, {', '.join(BACKENDS)}")
    _, extra, needs_gpu = BACKENDS[backend]
    if extra and not is_installed(extra):
        raise missing_extra(extra, f"the {backend} back end")
    if needs_gpu and not cuda.gpu_name():
        raise InputError(f"the {backend} back end needs an NVIDIA GPU, and CUDA finds none")


def is_usable(backend: str) -> bool:
    """Say whether a back end's library and device are here. ``fault`` says whether they work."""
    _, extra, needs_gpu = BACKENDS[backend]
    if extra and not is_installed(extra):
        return False
    return not needs_gpu or cuda.gpu_name() is not None


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__


def load_failure(library: str, error: Exception) -> Exception:
    """Give the exception for a graph that a library refused. A lack of memory is not its fault."""
    reason = _one_line(error)
    if isinstance(error, MemoryError) or re.search("bad.alloc|failed to allocate", reason, re.I):
        return MemoryError(f"{library} ran out of memory while loading a model")
    return InputError(f"{library} cannot load its graph: {reason}")


@lru_cache(maxsize=None)
def fault(backend: str) -> str | None:
    """Build and run a small engine. Say what went wrong, or give None if its answer is right."""
    try:
        probe.check(_load(probe.GRAPH.read_bytes(), backend, threads=1))
    except MemoryError:
        raise
    except Exception as error:  # a broken library may raise anything
        return _one_line(error)
    return None


@lru_cache(maxsize=None)
def _say_once(message: str) -> None:
    logging.getLogger("mmhri").warning(message)


def _fastest_first(graph_bytes: int) -> list[str]:
    if graph_bytes < TINY:
        return ["onnxruntime", "tensorrt"]
    if graph_bytes < SMALL:
        return ["tensorrt", "onnxruntime"]
    if on_x86():
        return ["tensorrt", "cuda", "openvino", "onnxruntime"]
    return ["tensorrt", "cuda", "onnxruntime"]


def fastest_backend(graph_bytes: int, on_gpu: bool = True) -> str:
    """Give the back end that ``auto`` takes for a graph of some size: the fastest that works."""
    broken: list[str] = []
    for backend in _fastest_first(graph_bytes):
        if (BACKENDS[backend].needs_gpu and not on_gpu) or not is_usable(backend):
            continue
        if fault(backend) is None:
            for each in broken:
                _say_once(f"Not using the {each} back end: {fault(each)}")
            return backend
        broken.append(backend)
    faults = "; ".join(f"{each}: {fault(each)}" for each in broken)
    raise InputError(f"no back end works here; {faults}")


def cpu_backend(graph: bytes) -> str:
    """Give the CPU's back end for a graph. Only ONNX Runtime can keep INT8 from saturating."""
    if b"DequantizeLinear" in graph and not has_fast_int8(graph) and not fault("onnxruntime"):
        return "onnxruntime"
    return fastest_backend(len(graph), on_gpu=False)


def _load(graph: bytes, backend: str, threads: int) -> Engine:
    try:
        load = import_module(f"{__name__}.{BACKENDS[backend].module}").load
        if not BACKENDS[backend].needs_gpu:
            return load(graph, threads)
        return _load_in_float16(lambda each: load(each, threads), graph, backend)
    except ImportError as error:
        raise InputError(f"the {backend} back end cannot start: {_one_line(error)}") from error


def _load_in_float16(load: Callable[[bytes], Engine], graph: bytes, backend: str) -> Engine:
    if find_spec("onnx") is None:  # the library came from elsewhere than our extra
        _say_once(f"Computing in float32. For float16, run: {install_advice(backend)}")
        return load(graph)
    from mmhri.runtime.engines import float16

    return float16.load(load, graph)


def load_engine(graph: bytes, backend: str = "auto", threads: int = 1) -> Engine:
    """Load an ONNX graph. Where a GPU cannot take it, ``auto`` says so and uses the CPU."""
    check_backend(backend)
    if backend != "auto":
        return _load(graph, backend, threads)
    backend = fastest_backend(len(graph))
    if BACKENDS[backend].needs_gpu:
        try:
            return _load(graph, backend, threads)
        except (InputError, MemoryError, cuda.CudaError) as error:
            _say_once(f"Not using the {backend} back end for one graph: {_one_line(error)}")
    return _load(graph, cpu_backend(graph), threads)


def load_network(
    graph: bytes, backend: str, threads: int = 1
) -> Callable[[np.ndarray], np.ndarray]:
    """Load a graph that has one input and one output."""
    engine = load_engine(graph, backend, threads)
    return lambda array: engine(array)[0]
