"""Float16 on the device. ONNX's reference evaluator judges it, since it really rounds."""

from dataclasses import replace

import numpy as np
import pytest

from mmhri.runtime.engines import load_engine, probe
from mmhri.runtime.engines.bundle import INT8, Bundle
from mmhri.runtime.people.tracking import Tracker

onnx = pytest.importorskip("onnx")
float16 = pytest.importorskip("mmhri.runtime.engines.float16")
folding = pytest.importorskip("mmhri.runtime.engines.folding")

# Two layers with a norm and a gate between them, then the place of the peak among 3,600.
NETWORK = """
<ir_version: 8, opset_import: ["" : 16]>
network (float[1, 2, 60, 60] image) => (float[1, 1] place, float[1, 1] score) {
    kernel = Cast <to = 1> (stored_kernel)
    mixed = Conv (image, kernel, bias)
    normed = BatchNormalization <epsilon = 0.25> (mixed, gamma, beta, mean, variance)
    gate = Sigmoid (normed)
    gated = Mul (normed, gate)
    head = Cast <to = 1> (stored_head)
    logits = Conv (gated, head)
    flat = Flatten (logits)
    score = ReduceMax <axes = [1]> (flat)
    index = ArgMax <axis = 1> (flat)
    counted = Cast <to = 1> (index)
    one = Constant <value = float {1}> ()
    place = Add (counted, one)
}
"""


@pytest.fixture
def network():
    model = onnx.parser.parse_model(NETWORK)
    weights = dict(
        stored_kernel=np.float16([[0.3, 0.7], [0.9, -0.2]]).reshape(2, 2, 1, 1),
        stored_head=np.float16([1.1, 0.6]).reshape(1, 2, 1, 1),
        bias=np.float32([0.1, -0.3]),
        gamma=np.float32([1.5, 0.8]),
        beta=np.float32([0.2, 0.4]),
        mean=np.float32([-0.5, 0.3]),
        variance=np.float32([0.7, 2.0]),
    )
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights.values(), weights))
    return model


@pytest.fixture
def image(rng):
    image = rng.random((1, 2, 60, 60), np.float32)
    image[0, :, 50, 2] = 5.4321  # place 3003, which float16 cannot hold
    return image


def exactly(graph):
    from onnx.reference import ReferenceEvaluator

    return lambda image: ReferenceEvaluator(graph).run(None, dict(image=image))


def test_folding_leaves_the_answer(network, image):
    expected = load_engine(network.SerializeToString())(image)
    folding.fold(network)
    operators = [node.op_type for node in network.graph.node]
    assert not {"BatchNormalization", "Constant"} & set(operators)
    assert np.allclose(load_engine(network.SerializeToString())(image), expected, rtol=1e-6)


def test_layers_and_their_links_round_and_decoding_does_not(network, image):
    lowered = float16.lowered(network.SerializeToString())
    model = onnx.load_from_string(lowered)
    onnx.checker.check_model(model, full_check=True)
    narrow = [node.op_type for node in model.graph.node if node.name.endswith(".float16")]
    assert narrow == ["Conv", "Sigmoid", "Mul", "Conv"]
    place, score = exactly(lowered)(image)
    _, expected = load_engine(network.SerializeToString())(image)
    assert place.item() == 3003
    assert score.item() == float(np.float16(score.item())) != expected.item()
    assert score == pytest.approx(expected, rel=2e-3)


def test_a_graph_with_a_precision_of_its_own_is_left_alone(network):
    assert float16.lowered(float16.lowered(network.SerializeToString())) is None
    folding.fold(network)  # its weights are now float32
    assert float16.lowered(network.SerializeToString()) is None


def test_a_layer_with_huge_weights_stays_in_float32(network):
    gamma = next(weight for weight in network.graph.initializer if weight.name == "gamma")
    gamma.CopyFrom(onnx.numpy_helper.from_array(np.float32([1e5, 1]), "gamma"))
    nodes = onnx.load_from_string(float16.lowered(network.SerializeToString())).graph.node
    assert [n.name.endswith(".float16") for n in nodes if n.op_type == "Conv"] == [False, True]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, about the overflow
def test_an_overflow_is_answered_in_float32(network, image, caplog):
    graph = network.SerializeToString()
    engine, reference = float16.load(exactly, graph), load_engine(graph)
    engine(image * np.nan)
    assert engine(image)[1] != reference(image)[1]
    assert not caplog.text
    assert np.allclose(engine(image * 2e4), reference(image * 2e4))
    assert "overflowed" in caplog.text


def test_the_probe_passes_in_float16():
    from onnx.reference import ReferenceEvaluator

    evaluator = ReferenceEvaluator(float16.lowered(probe.GRAPH.read_bytes()))
    probe.check(lambda pixels: evaluator.run(None, dict(pixels=pixels)))


def test_the_shipped_pose_model_finds_the_same_joints_once_converted(scene):
    """On a robot's Python this meets an older onnx. A CPU drops most of the rounding."""
    bundle = Bundle.load("default", "pose")
    graphs = {
        name: float16.lowered(graph)
        for name, graph in bundle.graphs.items()
        if not name.endswith(INT8)
    }
    assert all(graphs.values()), "a GPU would run a graph in float32; export with store_float16"
    actual, expected = (
        Tracker.from_bundle(each, "onnxruntime").update(replace(scene.filmed[0], still=True))
        for each in (replace(bundle, graphs=graphs), bundle)
    )
    assert actual.keypoints == pytest.approx(expected.keypoints, abs=0.5)
