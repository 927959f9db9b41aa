"""The few CUDA driver calls that an engine needs.

The driver's own library is called, since its ABI is the same from CUDA 11.4 (JetPack 5) to 13,
while its Python bindings differ by release and by Python version.
"""

from __future__ import annotations

import ctypes
import os
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from functools import lru_cache
from typing import Any, Callable, Sequence

import numpy as np

LIBRARY = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
STREAM_NON_BLOCKING = 1  # CU_STREAM_NON_BLOCKING in cuda.h
CAPTURE_THREAD_LOCAL = 1  # CU_STREAM_CAPTURE_MODE_THREAD_LOCAL: other threads may go on working


class CudaError(OSError):
    """A driver call failed."""


@lru_cache(maxsize=1)
def _driver() -> Any:
    return ctypes.CDLL(LIBRARY)


def call(function: str, *arguments: Any) -> None:
    status = getattr(_driver(), function)(*arguments)
    if status:
        name = c_char_p()
        _driver().cuGetErrorName(status, byref(name))
        raise CudaError(f"{function} failed: {(name.value or b'').decode()} ({status})")


def _made(function: str, kind: Any, *arguments: Any) -> Any:
    """Call a function whose first argument receives its result."""
    result = kind()
    call(function, byref(result), *arguments)
    return result


@lru_cache(maxsize=1)
def gpu_name() -> str | None:
    """Give the first GPU's name and its driver's CUDA version, or None if there is no GPU."""
    try:
        call("cuInit", 0)
        name = ctypes.create_string_buffer(256)
        call("cuDeviceGetName", name, len(name), _made("cuDeviceGet", c_int, 0))
        version = _made("cuDriverGetVersion", c_int).value
    except OSError:
        return None
    major, minor = divmod(version // 10, 100)  # 12060 is 12.6
    return f"{name.value.decode()}, CUDA {major}.{minor}"


class Buffer:
    """Memory on the GPU, and a pinned array of the same size."""

    def __init__(self, shape: Sequence[int], dtype: Any) -> None:
        self.size = c_size_t(int(np.prod(shape)) * np.dtype(dtype).itemsize)
        self.device = _made("cuMemAlloc_v2", c_uint64, self.size)
        self.host = _made("cuMemAllocHost_v2", c_void_p, self.size)
        memory: Any = (ctypes.c_char * self.size.value).from_address(self.host.value)
        self.array = np.frombuffer(memory, dtype).reshape(shape)


class Stream:
    """A stream on the first GPU, in the context that TensorRT uses, with its buffers and graph."""

    def __init__(self) -> None:
        call("cuInit", 0)
        self.context = _made("cuDevicePrimaryCtxRetain", c_void_p, _made("cuDeviceGet", c_int, 0))
        self.enter()
        self.handle = _made("cuStreamCreate", c_void_p, STREAM_NON_BLOCKING)
        self.buffers: list[Buffer] = []
        self.graph: c_void_p | None = None

    def enter(self) -> None:
        """Let the calling thread use the GPU."""
        call("cuCtxSetCurrent", self.context)

    def buffer(self, shape: Sequence[int], dtype: Any) -> Buffer:
        self.buffers.append(Buffer(shape, dtype))
        return self.buffers[-1]

    def upload(self, buffer: Buffer) -> None:
        call("cuMemcpyHtoDAsync_v2", buffer.device, buffer.host, buffer.size, self.handle)

    def download(self, buffer: Buffer) -> None:
        call("cuMemcpyDtoHAsync_v2", buffer.host, buffer.device, buffer.size, self.handle)

    def wait(self) -> None:
        call("cuStreamSynchronize", self.handle)

    def capture(self, work: Callable[[], None]) -> None:
        """Record the work that a function queues, for ``replay``.

        Raises:
            CudaError: The work allocates or waits, which a graph cannot hold. The stream can still
                be used.
        """
        captured = c_void_p()
        call("cuStreamBeginCapture_v2", self.handle, CAPTURE_THREAD_LOCAL)
        try:
            try:
                work()
            finally:
                call("cuStreamEndCapture", self.handle, byref(captured))
            self.graph = _made("cuGraphInstantiateWithFlags", c_void_p, captured, c_uint64(0))
        finally:
            if captured:
                call("cuGraphDestroy", captured)

    def replay(self) -> None:
        call("cuGraphLaunch", self.graph, self.handle)

    def close(self) -> None:
        self.enter()
        if self.graph is not None:
            call("cuGraphExecDestroy", self.graph)
        for buffer in self.buffers:
            call("cuMemFree_v2", buffer.device)
            call("cuMemFreeHost", buffer.host)
        call("cuStreamDestroy_v2", self.handle)
