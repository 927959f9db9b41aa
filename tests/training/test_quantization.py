"""INT8 graphs on whichever kernels this CPU has."""

import numpy as np
import onnx
import pytest

from mmhri.deploy.quantization import int8_throughout
from mmhri.runtime.engines import load_engine

SOURCE = """
<ir_version: 8, opset_import: ["" : 16]>
sum (float[1, 64, 8, 8] values) => (float[1, 16, 8, 8] sums) {
    [layer] sums = Conv (values, kernel)
}
"""


def test_the_largest_products_do_not_saturate():
    model = onnx.parser.parse_model(SOURCE)
    kernel = np.ones((16, 64, 1, 1), np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(kernel, "kernel"))
    ones = np.ones((1, 64, 8, 8), np.float32)
    graph = int8_throughout(model.SerializeToString(), "layer", [[ones]])
    assert b"QuantizeLinear" in graph
    [sums] = load_engine(graph, "onnxruntime")(ones)
    assert sums == pytest.approx(64, abs=0.5)
