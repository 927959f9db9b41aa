"""Choosing a back end, passing over a broken one, and ``doctor``."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from mmhri.runtime import InputError, engines
from mmhri.runtime.engines import SMALL, TINY, cuda, fastest_backend, load_engine, probe

PROBE_SOURCE = """
<ir_version: 8, opset_import: ["" : 16]>
probe (uint8[1, 3, 12, 12] pixels) => (float[1, 1, 4, 4] sums) {
    values = Cast <to = 1> (pixels)
    kernel = Cast <to = 1> (stored_kernel)
    sums = Conv <strides = [3, 3]> (values, kernel)
}
"""


def probe_graph():
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model(PROBE_SOURCE)
    kernel = np.full((1, 3, 3, 3), 1 / 32, np.float16)
    model.graph.initializer.append(onnx.numpy_helper.from_array(kernel, "stored_kernel"))
    return model


def test_the_probe_file_is_made_from_this_source():
    model = probe_graph()
    assert str(model.FromString(probe.GRAPH.read_bytes()).graph.node) == str(model.graph.node)
    probe.check(load_engine(model.SerializeToString()))


@pytest.fixture
def machine(monkeypatch):
    """Give an x86 machine with a GPU, whose back ends are the functions that a test names."""

    def equip(**loaders):
        for name, load in loaders.items():
            module = f"{engines.__name__}.{engines.BACKENDS[name].module}"
            monkeypatch.setitem(sys.modules, module, SimpleNamespace(load=load))
        monkeypatch.setattr(engines, "is_installed", loaders.__contains__)

    monkeypatch.setattr(cuda, "gpu_name", lambda: "a GPU")
    monkeypatch.setattr(engines, "on_x86", lambda: True)
    engines.fault.cache_clear()
    engines._say_once.cache_clear()
    yield equip
    engines.fault.cache_clear()


@pytest.fixture
def working():
    from mmhri.runtime.engines.onnx_runtime import load

    return load


def unimportable(graph, threads):
    raise ImportError("libnvdla_compiler.so: cannot open shared object file")


def test_auto_goes_by_the_size_of_the_graph(machine, working):
    machine(tensorrt=working, cuda=working, openvino=working)
    assert [fastest_backend(size) for size in (1, TINY, SMALL)] == [
        "onnxruntime",
        "tensorrt",
        "tensorrt",
    ]
    assert fastest_backend(SMALL, on_gpu=False) == "openvino"
    machine(cuda=working, openvino=working)
    assert [fastest_backend(size) for size in (TINY, SMALL)] == ["onnxruntime", "cuda"]


@pytest.mark.parametrize("trouble", ["libnvdla", "zeros", "stale"])
def test_auto_passes_over_a_broken_back_end_and_doctor_fails(
    machine, working, mmhri, caplog, trouble
):
    def load(graph, threads):
        engine, answers = working(graph, threads), []

        def stale(pixels):
            answers.append(engine(pixels))
            return answers[0]

        return stale if trouble == "stale" else lambda pixels: [0 * engine(pixels)[0]]

    machine(tensorrt=unimportable if trouble == "libnvdla" else load, cuda=working)
    reason = "libnvdla" if trouble == "libnvdla" else "wrong answer"
    assert [fastest_backend(SMALL), fastest_backend(SMALL)] == ["cuda", "cuda"]
    [warning] = [line for line in caplog.messages if "Not using the tensorrt" in line]
    assert reason in warning
    result = mmhri("doctor")
    [row] = [line for line in result.out.splitlines() if "BROKEN" in line]
    assert (result.status, row.split()[0], reason in row) == (1, "tensorrt", True)


def test_a_back_end_that_is_named_is_never_replaced(machine):
    machine(tensorrt=unimportable)
    with pytest.raises(InputError, match="tensorrt back end cannot start: libnvdla"):
        load_engine(probe.GRAPH.read_bytes(), "tensorrt")


def test_auto_runs_on_the_cpu_a_graph_that_the_gpu_refuses(machine, working, monkeypatch, caplog):
    def refuse(graph, threads):
        raise InputError("TensorRT cannot read its graph")

    machine(tensorrt=working)
    monkeypatch.setattr(engines, "TINY", 0)
    assert fastest_backend(1) == "tensorrt"
    machine(tensorrt=refuse)
    probe.check(load_engine(probe.GRAPH.read_bytes()))
    assert "cannot read its graph" in caplog.text


def test_a_back_end_that_is_missing_is_an_error(refused, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    refused(["run", folder, "--backend", "tensorrt"], "install tensorrt")
    refused(["run", folder, "--backend", "torch"], "cuda")


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_a_damaged_graph_is_refused_in_one_line(backend):
    if not engines.is_usable(backend):
        pytest.skip(f"needs {backend}")
    with pytest.raises(InputError, match=r"cannot load its graph: [^\n]+$"):
        load_engine(b"no graph", backend)


def test_a_lack_of_memory_is_not_blamed_on_the_graph(monkeypatch):
    from mmhri.runtime.engines.onnx_runtime import onnxruntime

    def exhausted(*arguments, **options):
        raise RuntimeError("Exception during initialization: std::bad_alloc")

    monkeypatch.setattr(onnxruntime, "InferenceSession", exhausted)
    with pytest.raises(MemoryError):
        load_engine(probe.GRAPH.read_bytes(), "onnxruntime")


def test_cuda_never_runs_on_the_cpu_unnoticed(monkeypatch):
    from mmhri.runtime.engines import onnx_runtime_cuda as backend

    monkeypatch.setattr(backend.onnxruntime, "get_available_providers", lambda: [])
    with pytest.raises(InputError, match="install cuda"):
        backend.load(b"", 1)
    on_cpu = SimpleNamespace(get_providers=lambda: ["CPUExecutionProvider"])
    monkeypatch.setattr(backend.onnxruntime, "get_available_providers", lambda: [backend.CUDA])
    monkeypatch.setattr(backend.onnxruntime, "preload_dlls", lambda: None, raising=False)
    monkeypatch.setattr(backend.onnxruntime, "InferenceSession", lambda *a, **k: on_cpu)
    with pytest.raises(InputError, match="cannot start CUDA"):
        backend.load(b"", 1)


def test_doctor_and_bench(mmhri, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    result = mmhri("doctor")
    assert result.status == 0
    assert "mmhri install bags" in result.out
    assert "onnxruntime   works" in result.out
    printed = mmhri("bench", "--backend", "onnxruntime", "--frames", 3).out
    assert "112 frames/s" in printed
    assert "onnxruntime  whole pipeline" in printed


ON_A_JETSON = """
import pathlib, platform, sys
from mmhri.cli import main
from mmhri.runtime.engines import jetson
platform.machine = lambda: "aarch64"
jetson.OFFLINE_CORES = pathlib.Path("offline")
sys.exit(main(sys.argv[1:]))
"""


def test_an_import_that_would_abort_is_named_with_its_cure(tmp_path, folder):
    (tmp_path / "onnxruntime.py").write_text("import os; os.abort()")

    def run(offline_cores):
        (tmp_path / "offline").write_text(offline_cores)
        command = [sys.executable, "-c", ON_A_JETSON, "run", folder]
        paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
        environment = dict(os.environ, PYTHONPATH=paths)
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert run("\n").returncode < 0
    result = run("8-11\n")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert "cores 8-11 offline" in line
    assert "nvpmodel" in line


def test_tensorrt_takes_even_a_tiny_graph_where_onnx_runtime_cannot(machine, working):
    machine(onnxruntime=unimportable, tensorrt=working)
    assert fastest_backend(1) == "tensorrt"
