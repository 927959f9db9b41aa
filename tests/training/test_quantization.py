"""INT8 graphs on whichever kernels this CPU has."""

import numpy as np
import onnx
import pytest

from mmhri.deploy.quantization import int8_throughout
from mmhri.runtime.engines import SMALL, load_engine

SOURCE = """
<ir_version: 8, opset_import: ["" : 16]>
sum (float[1, 64, 8, 8] values) => (float[1, 16, 8, 8] sums) {
    [layer] sums = Conv (values, kernel)
}
"""


@pytest.mark.parametrize("seven_bits", [True, False])
@pytest.mark.parametrize("padding", [0, SMALL])  # auto may give a large graph to OpenVINO
def test_the_largest_products_do_not_saturate(seven_bits, padding):
    model = onnx.parser.parse_model(SOURCE)
    kernel = np.ones((16, 64, 1, 1), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(kernel, "kernel"))
    ones = np.ones((1, 64, 8, 8), np.float32)
    graph = int8_throughout(model.SerializeToString(), "layer", [[ones]], seven_bits)
    assert b"QuantizeLinear" in graph
    model = onnx.load_from_string(graph)
    model.graph.doc_string = " " * padding
    [sums] = load_engine(model.SerializeToString())(ones)
    assert sums == pytest.approx(64, abs=0.5)
