"""The runner's logic, on stand-ins for the driver and TensorRT. The last test needs a GPU."""

import ctypes
from types import SimpleNamespace

import numpy as np
import pytest

from mmhri.runtime.engines import cuda, is_usable, load_engine, tensor_rt
from mmhri.runtime.engines.bundle import Bundle


class Driver:
    """Queues a stream's work until it is waited for, and keeps what a capture holds."""

    def __init__(self):
        self.memory, self.queue, self.captured, self.capturing = [], [], [], False

    def __getattr__(self, name):
        return lambda *arguments: 0

    def cuMemAlloc_v2(self, result, size):
        self.memory.append(ctypes.create_string_buffer(size.value))
        result._obj.value = ctypes.addressof(self.memory[-1])

    cuMemAllocHost_v2 = cuMemAlloc_v2

    def enqueue(self, work):
        (self.captured if self.capturing else self.queue).append(work)
        return True

    def cuMemcpyHtoDAsync_v2(self, target, source, size, stream):
        self.enqueue(lambda: ctypes.memmove(target.value, source.value, size.value))

    cuMemcpyDtoHAsync_v2 = cuMemcpyHtoDAsync_v2

    def cuStreamBeginCapture_v2(self, stream, mode):
        self.captured, self.capturing = [], True

    def cuStreamEndCapture(self, stream, graph):
        self.capturing = False

    def cuGraphLaunch(self, graph, stream):
        self.queue += self.captured

    def cuStreamSynchronize(self, stream):
        while self.queue:
            self.queue.pop(0)()


@pytest.fixture
def trt(monkeypatch, tmp_path):
    """An engine gives a - b. It loads only in the version that built it."""
    driver, places = Driver(), {}

    def subtract():
        a, b, out = (
            np.ctypeslib.as_array((ctypes.c_float * 2).from_address(places[n])) for n in "abc"
        )
        out[:] = a - b

    context = SimpleNamespace(
        set_tensor_address=places.__setitem__, execute_async_v3=lambda _: driver.enqueue(subtract)
    )
    engine = SimpleNamespace(
        create_execution_context=lambda: context,
        get_tensor_shape=lambda name: (2,),
        get_tensor_dtype=lambda name: SimpleNamespace(name="FLOAT"),
    )
    runtime = SimpleNamespace(
        deserialize_cuda_engine=lambda plan: engine if plan == fake.plan else None
    )
    fake = SimpleNamespace(__version__="10.3", Runtime=lambda _: runtime, builds=0, plan=b"one\n")

    def build(trt, graph):
        fake.builds += 1
        return tensor_rt.Plan(["a", "b"], ["c"], fake.plan)

    monkeypatch.setenv("MMHRI_CACHE", str(tmp_path))
    monkeypatch.setattr(cuda, "_driver", lambda: driver)
    monkeypatch.setattr(cuda, "gpu_name", lambda: "a GPU")
    monkeypatch.setattr(tensor_rt, "_logger", lambda _: None)
    monkeypatch.setattr(tensor_rt, "build_plan", build)
    return fake


def test_each_call_copies_in_runs_and_copies_out(trt):
    engine = tensor_rt.TensorRTEngine(trt, b"graph")
    first, second = (engine(np.float32([x, 1]), np.float32([2, 3])) for x in (7, 9))
    assert (first[0].tolist(), second[0].tolist()) == ([5, -2], [7, -2])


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


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["tensorrt", "torch"])
def test_a_gpu_agrees_with_the_cpu(backend, scene):
    if not (cuda.gpu_name() and is_usable(backend)):
        pytest.skip(f"needs an NVIDIA GPU and {backend}")
    graph = Bundle.load("default", "pose").graphs["pose"]
    ours, reference = (load_engine(graph, name) for name in (backend, "onnxruntime"))
    for frame in scene.filmed[:3]:
        crop = np.ascontiguousarray(frame.color[None, 48:432:2, 160:544:2])
        assert ours(crop)[0] == pytest.approx(reference(crop)[0], abs=1)
