"""Every deploy config's graphs are ones that TensorRT takes, and every engine runs them alike."""

import importlib
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from mmhri.apis import export_bundle, load_config
from mmhri.compat.checkpoints import save_weights
from mmhri.deploy.precision import as_float16, float16_peaks
from mmhri.registry import MODELS
from mmhri.runtime.engines import cuda, float16, load_engine, probe
from mmhri.runtime.engines.bundle import INT8, SHIPPED, Bundle
from mmhri.runtime.engines.folding import fold
from mmhri.runtime.engines.tensor_rt import build_plan
from mmhri.runtime.files import write_image
from mmhri.runtime.interactions.default_model import default_bundle
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.synthetic.demo_scene import DemoScene

DEPLOY = Path(__file__).parents[2] / "deploy"
CONFIGS = dict(
    people=("people/people_mobile", "pose_default"),
    papnet=("papnet/papnet_mobile_1xb64-32e", None),
    aganet=("aganet/aganet_causal_1xb48_default", "gestures_default"),
    ssrt=("ssrt/ssrt_r50_8xb2-150e_vcoco-mini", None),
    pairs=("pairs/pairs_r50_1xb16-8e_vcoco-mini", None),
)
# Of the operators that onnx-tensorrt lists as supported in 8.5, those that a graph of ours may use.
# A CUDA graph can hold none of CumSum, Loop, If, Scan, LSTM, GRU and RNN, which become loops or
# branches, nor NonZero and NonMaxSuppression, whose outputs have no fixed size.
TENSORRT_8_5 = """
    Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast Ceil Clip Concat Constant
    ConstantOfShape Conv ConvTranspose Cos DepthToSpace DequantizeLinear Div Equal Erf Exp Expand
    Flatten Floor Gather GatherElements Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual
    GridSample HardSigmoid HardSwish Identity LeakyRelu Less LessOrEqual Log LogSoftmax MatMul Max
    MaxPool Min Mod Mul Neg Not Or Pad Pow QuantizeLinear Range Reciprocal ReduceL2 ReduceMax
    ReduceMean ReduceMin ReduceSum Relu Reshape Resize Round Shape Sigmoid Sign Sin Slice Softmax
    Softplus SpaceToDepth Split Sqrt Squeeze Sub Tanh Tile TopK Transpose Unsqueeze Where
"""
FLOATS_ONLY = ("ArgMax", "ArgMin", "Clip", "ReduceMax", "ReduceMin", "ReduceSum", "TopK")


@pytest.fixture
def exported(shrunk, tmp_path):
    """Export the shipped weights or else random ones, with a small trunk for interactions."""

    def export(name, **options):
        deploy = load_config(DEPLOY / f"{name}.py", options)
        family = name.partition("_")[0]
        config, shipped = CONFIGS[family]
        cfg = load_config(f"mmhri::{config}.py")
        if family in ("ssrt", "pairs"):
            shrunk(cfg)
            deploy.onnx_config.input_shape = (128, 96)
        weights = SHIPPED / f"{shipped}.mmhri" if shipped else random_weights(cfg, tmp_path)
        example = example_for(family, tmp_path)
        export_bundle(deploy, cfg, str(weights), tmp_path / "a.mmhri", [str(example)])
        return Bundle.load(tmp_path / "a.mmhri")

    return export


def random_weights(cfg, folder):
    model, path = MODELS.build(cfg.model), folder / "weights.safetensors"
    if getattr(model, "support_generator", None) is not None:
        model.support_generator.used[:20] = 1
    for name, bias in model.named_parameters():
        if name.endswith("global_score.bias"):
            bias.data.fill_(-5)  # an untrained PAPNet's joints are noise, so let it doubt them
    save_weights(path, model.state_dict(), dict(objects=["o"] * 80, verbs=["v"] * 24))
    return path


def example_for(family, folder):
    scene = DemoScene()
    if family != "aganet":
        write_image(folder / "a.png", next(scene.frames()).color)
        return folder / "a.png"
    xyz = scene.interactor + (0, 0, 2)
    skeletons = np.dstack([xyz, np.ones(xyz.shape[:2])])
    write_skeletons(folder / "a.npz", np.arange(len(skeletons)) / 30, skeletons)
    return folder / "a.npz"


def check_for_tensorrt_8_5(model):
    graph = onnx.shape_inference.infer_shapes(model).graph
    assert model.opset_import[0].version == 16
    assert {node.domain for node in graph.node} == {""}
    assert {node.op_type for node in graph.node} - set(TENSORRT_8_5.split()) == set()
    types = {
        each.name: each.type.tensor_type
        for each in (*graph.input, *graph.value_info, *graph.output)
    }
    assert all(dim.dim_value for each in graph.input for dim in types[each.name].shape.dim)
    weights = {weight.name: weight for weight in graph.initializer}
    for node in graph.node:
        kinds = [types[name].elem_type for name in node.input if name in types]
        assert TensorProto.UINT8 not in kinds or node.op_type == "Cast"
        if node.op_type in FLOATS_ONLY and node.input[0] in types:
            assert kinds[0] in (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.UNDEFINED)
        if node.op_type.endswith("uantizeLinear"):
            zero = numpy_helper.to_array(weights[node.input[2]])
            assert zero.dtype == np.int8
            assert not zero.any()


@pytest.fixture
def built_by_tensorrt():
    """Check a graph against TensorRT 8.5's limits, and have TensorRT-RTX build it with no GPU."""
    pytest.importorskip("tensorrt_rtx_libs")
    trt = importlib.import_module("tensorrt_rtx_bindings")

    def for_an_ampere_gpu(config):
        config.num_compute_capabilities = 1
        config.set_compute_capability(trt.ComputeCapability.SM86, 0)

    def check(graph):
        model = onnx.load_from_string(graph)
        check_for_tensorrt_8_5(model)
        plan = build_plan(trt, graph, for_an_ampere_gpu)
        assert plan.outputs == [output.name for output in model.graph.output]
        return model

    return check


def convolutions_by_type(model):
    """Count the convolutions by the type of the weights that they read directly."""
    types = {weight.name: weight.data_type for weight in model.graph.initializer}
    return Counter(types.get(node.input[1]) for node in model.graph.node if node.op_type == "Conv")


@pytest.mark.parametrize("name", sorted(path.stem for path in DEPLOY.glob("*_tensorrt*.py")))
def test_tensorrt_builds_every_exported_graph(exported, built_by_tensorrt, name):
    for graph in exported(name).graphs.values():
        kinds = {weight.data_type for weight in built_by_tensorrt(graph).graph.initializer}
        assert (TensorProto.FLOAT16 in kinds) == ("fp16" in name)
        assert (TensorProto.INT8 in kinds) == ("int8" in name)


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.mmhri")), ids=lambda path: path.stem)
def test_tensorrt_builds_every_shipped_graph_and_poses_run_in_float16(built_by_tensorrt, path):
    bundle = Bundle.load(path)
    for name, graph in bundle.graphs.items():
        if name.endswith(INT8):  # for x86 CPUs alone
            continue
        check_for_tensorrt_8_5(onnx.load_from_string(graph))
        model = built_by_tensorrt(float16.lowered(graph) or graph)
        if bundle.task == "pose":
            assert convolutions_by_type(model).keys() == {TensorProto.FLOAT16}


def test_the_shipped_pose_graphs_are_far_from_overflowing_float16(rng):
    picture = next(DemoScene().frames()).color
    for name, graph in Bundle.load("default", "pose").graphs.items():
        if name.endswith(INT8):
            continue
        model = onnx.load_from_string(graph)
        fold(model)
        batch, height, width, channels = (
            dim.dim_value for dim in model.graph.input[0].type.tensor_type.shape.dim
        )
        scene = cv2.resize(picture, (width, height))[..., np.arange(channels) % 3]
        noise = rng.integers(0, 256, scene.shape, np.uint8)
        examples = [scene, noise, np.zeros_like(scene), np.full_like(scene, 255)]
        peaks = float16_peaks(model, [[np.stack([each] * batch)] for each in examples])
        assert max(peaks.values()) < float16.SAFE_IN_FLOAT16


def test_tensorrt_builds_the_default_interaction_model_in_float16(built_by_tensorrt):
    model = built_by_tensorrt(default_bundle(on_gpu=True).graphs["pairs"])
    assert convolutions_by_type(model).keys() == {TensorProto.FLOAT16}


def test_the_probe_builds(built_by_tensorrt):
    built_by_tensorrt(float16.lowered(probe.GRAPH.read_bytes()))


def test_an_operator_that_cannot_be_captured_is_caught():
    model = onnx.parser.parse_model(
        """<opset_import: ["" : 16]> sums (float[4] x, int64[1] axis) => (float[4] y)
        { y = CumSum (x, axis) }"""
    )
    with pytest.raises(AssertionError, match="CumSum"):
        check_for_tensorrt_8_5(model)


@pytest.mark.parametrize("family", ["papnet", "aganet", "ssrt", "pairs"])
def test_openvino_agrees_with_onnx_runtime(exported, family, rng):
    for graph in exported(f"{family}_openvino").graphs.values():
        inputs = []
        for each in onnx.load_from_string(graph).graph.input:
            kind = each.type.tensor_type
            values = rng.uniform(50, 96, [dim.dim_value for dim in kind.shape.dim])
            if family == "aganet":
                values /= 100  # its inputs are metres and probabilities, not pixels
            inputs.append(values.astype(helper.tensor_dtype_to_np_dtype(kind.elem_type)))
        actual, expected = (load_engine(graph, b)(*inputs) for b in ("openvino", "onnxruntime"))
        for ours, theirs in zip(actual, expected, strict=True):
            assert ours.dtype == theirs.dtype
            assert ours == pytest.approx(theirs, abs=2e-3, rel=1e-3)


def test_papnets_int8_graphs_go_beside_its_float32_ones(exported):
    graphs = exported("papnet_onnxruntime-int8").graphs
    assert graphs.keys() == {"pre_attention", "pose", "pre_attention.int8", "pose.int8"}
    assert len(graphs["pose.int8"]) < len(graphs["pose"]) / 3


def test_a_layer_that_would_overflow_stays_in_float32():
    gains = [
        numpy_helper.from_array(np.float32([[gain]]), name)
        for name, gain in dict(a=3.001, b=1e3).items()
    ]
    nodes = [
        helper.make_node("MatMul", ["x", "a"], ["y"]),
        helper.make_node("MatMul", ["y", "b"], ["z"]),
    ]
    x, z = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, (1, 1))] for name in "xz")
    model = helper.make_model(
        helper.make_graph(nodes, "g", x, z, gains), opset_imports=[helper.make_opsetid("", 16)]
    )
    as_float16(model, [[np.float32([[100]])]])
    [result] = ReferenceEvaluator(model).run(None, dict(x=np.float32([[100]])))
    assert result.item() == 1e3 * float(np.float16(3.001) * np.float16(100))


def test_every_deploy_config_names_a_task_a_back_end_and_a_precision():
    for path in (p for p in DEPLOY.rglob("*.py") if p.parent.name != "_base_"):
        cfg = load_config(path)
        backend = path.stem.partition("_")[2] if path.parent == DEPLOY else "tensorrt-fp16"
        suffix = dict(float32="", float16="-fp16", int8="-int8")[cfg.precision]
        assert backend == cfg.backend_config.type + suffix


def test_the_driver_calls_are_in_cudas_header():
    """Torch's CUDA build brings the header. Each name must be what the header maps its call to."""
    headers = list(Path(torch.__file__).parents[1].glob("nvidia/*/include/cuda.h"))
    if not headers or not shutil.which("cpp"):
        pytest.skip("needs CUDA's header and a C preprocessor")
    declared = subprocess.check_output(["cpp", headers[0]], text=True)
    for name in set(re.findall(r'"(cu[A-Z]\w+)"', Path(cuda.__file__).read_text())):
        assert f"CUresult {name}(" in declared
