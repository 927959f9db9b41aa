"""The runner's logic, on stand-ins for the driver and TensorRT.

The tests that take ``driver`` also run on the real one where there is a GPU, which keeps the
stand-in honest.
"""

import ctypes
import gc
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_uint64, c_void_p
from types import SimpleNamespace

import numpy as np
import pytest

from mmhri.runtime import InputError, Pipeline
from mmhri.runtime.engines import BACKENDS, cuda, fault, is_usable, tensor_rt

# CUresult values, from cuda.h.
INVALID_VALUE, NOT_INITIALIZED, INVALID_CONTEXT, ILLEGAL_STATE = 1, 3, 201, 401
CAPTURE_UNSUPPORTED, CAPTURE_INVALIDATED = 900, 901


class RefusedError(Exception):
    pass


class Gpu:
    """Queues one stream's work until it is waited for, and refuses what the driver refuses."""

    NEED_NO_CONTEXT = ("cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuCtxSetCurrent")

    def __init__(self):
        self.initialised = False
        self.thread = threading.local()
        self.handles = itertools.count(1 << 40)  # too large for a C int, as real ones are
        self.memory, self.graphs, self.queue = {}, {}, []
        self.capture = None  # the work so far, while a capture is open
        self.invalidated = False

    def call(self, name, *arguments):
        if any(isinstance(each, int) and each >= 1 << 31 for each in arguments):
            raise TypeError("ctypes would cut a bare address to 32 bits")
        try:
            if name not in ("cuInit", "cuGetErrorName"):
                self.require(self.initialised, NOT_INITIALIZED)
                in_context = hasattr(self.thread, "context") or name in self.NEED_NO_CONTEXT
                self.require(in_context, INVALID_CONTEXT)
            getattr(self, name)(*arguments)
        except RefusedError as refusal:
            return refusal.args[0]
        return 0

    def require(self, condition, status=INVALID_VALUE):
        if not condition:
            raise RefusedError(status)

    def break_any_capture(self):
        self.invalidated = self.capture is not None
        self.require(not self.invalidated, CAPTURE_UNSUPPORTED)

    def enqueue(self, work):
        self.require(not self.invalidated, CAPTURE_INVALIDATED)
        (self.queue if self.capture is None else self.capture).append(work)

    def new_handle(self, result, *_):
        result._obj.value = next(self.handles)

    def nothing(self, *_):
        pass

    cuDevicePrimaryCtxRetain = cuStreamCreate = new_handle
    cuDeviceGet = cuGetErrorName = cuStreamDestroy_v2 = nothing

    def cuInit(self, flags):
        self.initialised = True

    def cuCtxSetCurrent(self, context):
        self.thread.context = context

    def cuMemAlloc_v2(self, result, size):
        self.break_any_capture()
        self.require(size.value)
        block = ctypes.create_string_buffer(size.value)
        result._obj.value = ctypes.addressof(block)
        self.memory[ctypes.addressof(block)] = block

    def cuMemFree_v2(self, address):
        self.require(self.memory.pop(address.value, None) is not None)

    def cuMemcpyHtoDAsync_v2(self, target, source, size, stream):
        self.require(all(len(self.memory.get(e.value, "")) >= size.value for e in (target, source)))
        self.enqueue(lambda: ctypes.memmove(target.value, source.value, size.value))

    cuMemAllocHost_v2, cuMemFreeHost = cuMemAlloc_v2, cuMemFree_v2
    cuMemcpyDtoHAsync_v2 = cuMemcpyHtoDAsync_v2

    def cuStreamBeginCapture_v2(self, stream, mode):
        self.require(stream, CAPTURE_UNSUPPORTED)  # the default stream
        self.require(self.capture is None, ILLEGAL_STATE)
        self.capture = []

    def cuStreamEndCapture(self, stream, result):
        self.require(self.capture is not None, ILLEGAL_STATE)
        work, invalidated = self.capture, self.invalidated
        self.capture, self.invalidated = None, False
        self.require(not invalidated, CAPTURE_INVALIDATED)
        self.new_handle(result)
        self.graphs[result._obj.value] = work

    def cuGraphInstantiateWithFlags(self, result, graph, flags):
        self.require(graph.value in self.graphs)
        self.new_handle(result)
        self.graphs[result._obj.value] = self.graphs[graph.value]

    def cuGraphDestroy(self, graph):
        self.require(self.graphs.pop(graph.value, None) is not None)

    cuGraphExecDestroy = cuGraphDestroy

    def cuGraphLaunch(self, graph, stream):
        self.require(graph and graph.value in self.graphs)
        self.queue += self.graphs[graph.value]

    def cuStreamSynchronize(self, stream):
        self.break_any_capture()
        while self.queue:
            self.queue.pop(0)()


@pytest.fixture
def gpu(monkeypatch):
    gpu = Gpu()

    class Library:
        def __getattr__(self, name):
            return lambda *arguments: gpu.call(name, *arguments)

    monkeypatch.setattr(cuda, "_driver", Library)
    monkeypatch.setattr(cuda, "gpu_name", lambda: "a GPU")
    yield gpu
    gc.collect()  # engines must close while their driver is still here


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.gpu)])
def driver(request):
    if request.param == "stand-in":
        request.getfixturevalue("gpu")
    elif not cuda.gpu_name():
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture
def stream(driver):
    stream = cuda.Stream()
    yield stream
    stream.close()


def test_the_driver_refuses_misuse(stream):
    buffer, address = stream.buffer((4,), "u1"), c_uint64()
    too_much = c_size_t(1 << 30)
    misuses = [
        (INVALID_VALUE, "cuMemAlloc_v2", byref(address), c_size_t(0)),
        (
            INVALID_VALUE,
            "cuMemcpyHtoDAsync_v2",
            buffer.device,
            buffer.host,
            too_much,
            stream.handle,
        ),
        (INVALID_VALUE, "cuMemFree_v2", c_uint64(8)),
        (INVALID_VALUE, "cuGraphLaunch", None, stream.handle),
        (CAPTURE_UNSUPPORTED, "cuStreamBeginCapture_v2", None, cuda.CAPTURE_THREAD_LOCAL),
        (ILLEGAL_STATE, "cuStreamEndCapture", stream.handle, byref(c_void_p())),
    ]
    for status, *call in misuses:
        with pytest.raises(cuda.CudaError, match=rf"\({status}\)"):
            cuda.call(*call)
    with ThreadPoolExecutor(1) as other, pytest.raises(cuda.CudaError, match=f"{INVALID_CONTEXT}"):
        other.submit(cuda.Buffer, (4,), "u1").result()


@pytest.mark.parametrize("step", ["wait", "allocate"])
def test_a_stream_survives_a_capture_that_fails(stream, step):
    buffer = stream.buffer((2,), "u1")
    work = stream.wait if step == "wait" else lambda: cuda.Buffer((2,), "u1")
    with pytest.raises(cuda.CudaError, match=f"{CAPTURE_INVALIDATED}"):
        stream.capture(work)
    assert stream.graph is None
    buffer.array[:] = 3, 4
    stream.upload(buffer)
    stream.wait()
    stream.capture(lambda: stream.download(buffer))
    buffer.array[:] = 0
    stream.replay()
    stream.wait()
    assert buffer.array.tolist() == [3, 4]


@pytest.fixture
def trt(gpu, monkeypatch, tmp_path):
    """An engine gives a - b, and loads only in the version that built it.

    Like TensorRT's, it allocates in its first run. With ``loops`` it waits in every run.
    """
    fake = SimpleNamespace(__version__="10.3", plan=b"one\n", shape=(2,), loops=False)
    fake.builds = fake.enqueues = 0

    class Context:
        def __init__(self):
            self.places, self.warm = {}, False
            self.set_tensor_address = self.places.__setitem__

        def subtract(self):
            a, b, out = (np.frombuffer(gpu.memory[self.places[name]], "f4") for name in "abc")
            out[:] = a - b

        def execute_async_v3(self, stream):
            fake.enqueues += 1
            waits, self.warm = fake.loops or not self.warm, True
            if waits and gpu.call("cuStreamSynchronize", c_void_p(stream)):
                return False
            return gpu.call("enqueue", self.subtract) == 0

    engine = SimpleNamespace(
        create_execution_context=Context,
        get_tensor_shape=lambda name: fake.shape,
        get_tensor_dtype=lambda name: SimpleNamespace(name="FLOAT"),
    )
    fake.Runtime = lambda logger: SimpleNamespace(
        deserialize_cuda_engine=lambda plan: engine if plan == fake.plan else None
    )

    def build(trt, graph):
        fake.builds += 1
        return tensor_rt.Plan(["a", "b"], ["c"], fake.plan)

    monkeypatch.setenv("MMHRI_CACHE", str(tmp_path))
    monkeypatch.setattr(tensor_rt, "_logger", lambda _: None)
    monkeypatch.setattr(tensor_rt, "build_plan", build)
    return fake


@pytest.mark.parametrize("loops", [False, True])
def test_each_call_copies_in_runs_and_copies_out_with_or_without_a_graph(trt, loops, caplog):
    trt.loops = loops
    engine = tensor_rt.TensorRTEngine(trt, b"graph")
    trt.enqueues = 0
    first = engine(np.float32([7, 1]), np.float32([2, 3]))
    with ThreadPoolExecutor(1) as other:
        second = other.submit(engine, np.float32([9, 1]), np.float32([2, 3])).result()
    assert (first[0].tolist(), second[0].tolist()) == ([5, -2], [7, -2])
    assert trt.enqueues == (2 if loops else 0)
    assert ("without a CUDA graph" in caplog.text) == loops


def test_an_engine_gives_back_its_memory(trt, gpu):
    engine = tensor_rt.TensorRTEngine(trt, b"graph")
    assert gpu.memory
    del engine
    assert (gpu.memory, gpu.graphs) == ({}, {})


def test_a_graph_with_an_open_size_is_refused(trt):
    trt.shape = (-1, 2)
    with pytest.raises(InputError, match="fixed shapes"):
        tensor_rt.TensorRTEngine(trt, b"graph")


def test_the_cache_is_by_model_version_and_gpu_and_mends_itself(trt, tmp_path, monkeypatch):
    def builds(graph=b"graph"):
        before = trt.builds
        tensor_rt.TensorRTEngine(trt, graph)
        return trt.builds - before

    assert [builds(), builds()] == [1, 0]
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert [builds(), builds()] == [1, 0]
    trt.plan = b"two"
    assert [builds(), builds(), builds(b"other")] == [1, 0, 1]
    trt.__version__ = "11.0"
    assert builds() == 1
    monkeypatch.setattr(cuda, "gpu_name", lambda: "another")
    assert builds() == 1


class Layer:
    """A layer as TensorRT 8's parser makes it, with the types of its inputs and outputs."""

    def __init__(self, kind, reads, makes, name=""):
        self.type, self.name = kind, name
        inputs = [each and SimpleNamespace(dtype=each) for each in reads]
        outputs = [SimpleNamespace(dtype=each) for each in makes]
        self.get_input, self.num_inputs = inputs.__getitem__, len(inputs)
        self.get_output, self.num_outputs = outputs.__getitem__, len(outputs)
        self.precision, self.output_types = None, {}
        self.set_output_type = self.output_types.__setitem__


class Names:
    def __getattr__(self, name):
        return name


def flags_for(layers):
    flags = set()
    trt = SimpleNamespace(LayerType=Names(), BuilderFlag=Names(), float16="f2", float32="f4")
    network = SimpleNamespace(num_layers=len(layers), get_layer=layers.__getitem__)
    tensor_rt._follow_graph_types(trt, network, SimpleNamespace(set_flag=flags.add))
    return flags


def test_tensorrt_8_has_every_float32_layer_pinned():
    kinds = "CONVOLUTION ACTIVATION POOLING RESIZE SCALE SHUFFLE CONCATENATION GRID_SAMPLE"
    exact = [Layer(kind, ["f4"], ["f4"]) for kind in kinds.split()]
    exact += [
        Layer("CONSTANT", [], ["f4"]),
        Layer("GATHER", ["f4", "i4"], ["f4"]),
        Layer("SLICE", ["f4", None, "i4"], ["f4"]),
        Layer("TOPK", ["f4"], ["f4", "i4"]),
    ]
    comparison = Layer("ELEMENTWISE", ["f4", "f4"], ["bool"])
    free = [
        Layer("IDENTITY", ["u1"], ["f4"]),
        Layer("IDENTITY", ["f4"], ["f2"]),
        Layer("CONVOLUTION", ["f2"], ["f2"]),
        Layer("ACTIVATION", ["f4"], ["f4"], name="relu.float16"),
        Layer("SHAPE", ["f4"], ["i4"]),
        Layer("ELEMENTWISE", ["i4", "i4"], ["i4"]),
    ]
    assert flags_for(exact) == set()
    assert flags_for([*exact, comparison, *free]) == {"FP16", "PREFER_PRECISION_CONSTRAINTS"}
    assert all((layer.precision, layer.output_types) == ("f4", {0: "f4"}) for layer in exact)
    assert (comparison.precision, comparison.output_types) == ("f4", {})
    assert all((layer.precision, layer.output_types) == (None, {}) for layer in free)


@pytest.mark.gpu
@pytest.mark.parametrize("backend", [name for name in BACKENDS if BACKENDS[name].needs_gpu])
def test_a_gpu_agrees_with_the_cpu(backend, scene):
    if not is_usable(backend):
        pytest.skip(f"needs an NVIDIA GPU and {backend}")
    assert fault(backend) is None
    ours, reference = (Pipeline(backend=name) for name in (backend, "onnxruntime"))
    for frame in scene.filmed[:10]:
        actual, expected = (each.update(frame).pose.keypoints for each in (ours, reference))
        assert actual == pytest.approx(expected, abs=1)
