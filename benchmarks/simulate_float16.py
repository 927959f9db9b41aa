"""Write a bundle that rounds on a CPU wherever a GPU would use float16, for the other benchmarks.

CPU engines run a float16 graph in float32 and drop its rounding. Here each float16 tensor is
rounded by a pair of casts, and the sums within a layer stay in float32, as on tensor cores.
"""

from __future__ import annotations

import argparse
from dataclasses import replace

import numpy as np
import onnx
from onnx import TensorProto, helper

from mmhri.runtime.engines import FLOAT16_MARK, float16
from mmhri.runtime.engines.bundle import INT8, Bundle
from mmhri.runtime.engines.folding import rewrite, weights_of


def simulated(graph: bytes) -> bytes:
    model = onnx.load_from_string(graph)
    del model.graph.value_info[:]
    types = onnx.shape_inference.infer_shapes(model).graph.value_info
    narrow = {t.name for t in types if t.type.tensor_type.elem_type == TensorProto.FLOAT16}
    weights = {
        name: array.astype(np.float32) if array.dtype == np.float16 else array
        for name, array in weights_of(model.graph).items()
    }
    nodes = []
    for node in model.graph.node:
        nodes.append(node)
        for index, name in enumerate(node.output):
            if name not in narrow:
                continue
            if node.op_type == "Cast":
                node.attribute[0].i = TensorProto.FLOAT
            exact, rounded = f"{name}.exact", name + FLOAT16_MARK
            node.output[index] = exact
            nodes.append(helper.make_node("Cast", [exact], [rounded], to=TensorProto.FLOAT16))
            nodes.append(helper.make_node("Cast", [rounded], [name], to=TensorProto.FLOAT))
    rewrite(model.graph, nodes, weights)
    return model.SerializeToString()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", help="one exported in FP16, or one with weights stored in it")
    parser.add_argument("out")
    args = parser.parse_args()
    bundle = Bundle.load(args.bundle)
    graphs = {
        name: simulated(float16.lowered(graph) or graph)
        for name, graph in bundle.graphs.items()
        if not name.endswith(INT8)
    }
    replace(bundle, graphs=graphs).save(args.out)


if __name__ == "__main__":
    main()
