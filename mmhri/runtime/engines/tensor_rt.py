"""TensorRT 8.5, 10 and 11. An engine is built on the device at first use, and cached."""

from __future__ import annotations

import hashlib
import json
import logging
import weakref
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from mmhri.runtime.engines import FLOAT16_MARK, Engine, cuda
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import atomic, cache_folder

# trt.nptype is no help: in 8.5 it uses a name that NumPy has removed.
DTYPES = dict(FLOAT="f4", HALF="f2", UINT8="u1", INT32="i4", INT64="i8", BOOL="?")
DIGEST_BYTES = hashlib.sha256().digest_size
log = logging.getLogger("mmhri")


class Plan(NamedTuple):
    """A serialised engine, with its inputs and outputs in the graph's order."""

    inputs: list[str]
    outputs: list[str]
    engine: bytes

    def packed(self) -> bytes:
        body = json.dumps([self.inputs, self.outputs]).encode() + b"\n" + self.engine
        return hashlib.sha256(body).digest() + body

    @classmethod
    def unpacked(cls, packed: bytes) -> Plan | None:
        """Give None for damaged bytes, on which TensorRT itself might crash."""
        body = packed[DIGEST_BYTES:]
        if hashlib.sha256(body).digest() != packed[:DIGEST_BYTES]:
            return None
        names, _, engine = body.partition(b"\n")
        inputs, outputs = json.loads(names)
        return cls(inputs, outputs, engine)


@lru_cache(maxsize=None)
def _logger(trt: Any) -> Any:
    """TensorRT keeps the first logger that it is given, for as long as the process lives."""
    return trt.Logger(trt.Logger.ERROR)


def _pin_to_float32(trt: Any, layer: Any) -> None:
    """Hold a layer that reads or makes float32 to it, both in its arithmetic and its outputs."""
    inputs = map(layer.get_input, range(layer.num_inputs))
    reads = {tensor.dtype for tensor in inputs if tensor is not None}  # optional ones are None
    makes = [layer.get_output(index).dtype for index in range(layer.num_outputs)]
    is_cast = layer.type == trt.LayerType.IDENTITY and reads != set(makes)
    if is_cast or layer.type == trt.LayerType.SHAPE or trt.float16 in {*reads, *makes}:
        return
    if trt.float32 in {*reads, *makes}:
        layer.precision = trt.float32
    for index, dtype in enumerate(makes):
        if dtype == trt.float32:
            layer.set_output_type(index, trt.float32)


def _follow_graph_types(trt: Any, network: Any, config: Any) -> None:
    """TensorRT 8 chooses its own precisions. Allow those that the graph has, where it has them.

    Once float16 is allowed, any layer that is not pinned may run in it: even a Gather or a Concat
    would then round an index or a position.
    """
    layers = [network.get_layer(index) for index in range(network.num_layers)]
    if any(layer.type == trt.LayerType.QUANTIZE for layer in layers):
        config.set_flag(trt.BuilderFlag.INT8)
    elif any(layer.get_output(0).dtype == trt.float16 for layer in layers):
        config.set_flag(trt.BuilderFlag.FP16)
        config.set_flag(trt.BuilderFlag.PREFER_PRECISION_CONSTRAINTS)
        for layer in layers:
            if FLOAT16_MARK not in layer.name:
                _pin_to_float32(trt, layer)


def build_plan(trt: Any, graph: bytes, configure: Any = None) -> Plan:
    """``trt`` is TensorRT's module or TensorRT-RTX's. ``configure`` may change the config."""
    builder = trt.Builder(_logger(trt))
    flags = trt.NetworkDefinitionCreationFlag
    typed = hasattr(flags, "STRONGLY_TYPED")  # from version 10, it runs in the graph's own types
    flag = flags.STRONGLY_TYPED if typed else flags.EXPLICIT_BATCH
    network = builder.create_network(1 << int(flag))
    parser = trt.OnnxParser(network, _logger(trt))
    config = builder.create_builder_config()
    if not parser.parse(graph):
        raise InputError(f"TensorRT cannot read its graph: {parser.get_error(0).desc()}")
    if not typed:
        _follow_graph_types(trt, network, config)
    if configure is not None:
        configure(config)
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise InputError("TensorRT cannot build an engine from its graph; its log above says why")
    inputs = [network.get_input(index).name for index in range(network.num_inputs)]
    outputs = [network.get_output(index).name for index in range(network.num_outputs)]
    return Plan(inputs, outputs, bytes(engine))


def _cached_engine(trt: Any, runtime: Any, graph: bytes) -> tuple[Plan, Any]:
    key = hashlib.sha256(f"{trt.__version__} {cuda.gpu_name()}".encode() + graph).hexdigest()
    path = cache_folder() / f"{key[:32]}.engine"
    plan = Plan.unpacked(path.read_bytes()) if path.exists() else None
    engine = plan and runtime.deserialize_cuda_engine(plan.engine)
    if plan is None or engine is None:
        log.warning("Building a TensorRT engine, once. It may take minutes.")
        plan = build_plan(trt, graph)
        engine = runtime.deserialize_cuda_engine(plan.engine)
        if engine is None:
            raise cuda.CudaError("TensorRT cannot load the engine that it built; is memory short?")
        with atomic(path) as scratch:
            scratch.write_bytes(plan.packed())
    return plan, engine


class TensorRTEngine:
    """One launch of a CUDA graph copies the inputs in, runs, and copies the outputs back.

    An engine that cannot be captured as a graph is queued step by step, which is a little slower.
    """

    def __init__(self, trt: Any, graph: bytes) -> None:
        self.stream = cuda.Stream()
        weakref.finalize(self, self.stream.close).atexit = False
        self.runtime = trt.Runtime(_logger(trt))  # it must outlive its engine
        plan, self.engine = _cached_engine(trt, self.runtime, graph)
        self.context = self.engine.create_execution_context()
        if self.context is None:
            raise cuda.CudaError("TensorRT cannot prepare its engine; is memory short?")
        self.inputs = [self._bound(name) for name in plan.inputs]
        self.outputs = [self._bound(name) for name in plan.outputs]
        self(*[np.ones_like(buffer.array) for buffer in self.inputs])  # the first run allocates
        try:
            self.stream.capture(self._enqueue)
        except cuda.CudaError as error:
            log.warning(f"Running a TensorRT engine without a CUDA graph: {error}")

    def _bound(self, name: str) -> cuda.Buffer:
        shape, dtype = self.engine.get_tensor_shape(name), self.engine.get_tensor_dtype(name)
        if min(shape, default=0) < 0:
            raise InputError(f"TensorRT needs fixed shapes, and the graph's {name} has none")
        buffer = self.stream.buffer(tuple(shape), DTYPES[dtype.name])
        self.context.set_tensor_address(name, buffer.device.value)
        return buffer

    def _enqueue(self) -> None:
        for buffer in self.inputs:
            self.stream.upload(buffer)
        if not self.context.execute_async_v3(self.stream.handle.value):
            raise cuda.CudaError("TensorRT could not run its engine; its log above says why")
        for buffer in self.outputs:
            self.stream.download(buffer)

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        for buffer, array in zip(self.inputs, inputs):
            np.copyto(buffer.array, array)
        self.stream.enter()
        if self.stream.graph is None:
            self._enqueue()
        else:
            self.stream.replay()
        self.stream.wait()
        return [buffer.array.copy() for buffer in self.outputs]


def load(graph: bytes, threads: int) -> Engine:
    return TensorRTEngine(import_module("tensorrt"), graph)
