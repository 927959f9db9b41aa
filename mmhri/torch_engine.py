"""The ``torch`` back end: a bundle's graph run by PyTorch, as one CUDA graph in float16 on a GPU.

It lies outside ``runtime`` because that never imports torch.
"""

from __future__ import annotations

from functools import reduce
from typing import Any, Callable, Sequence

import numpy as np
import onnx
import torch
import torch.nn.functional as F
from torch import Tensor

from mmhri.runtime.engines import Engine
from mmhri.runtime.engines.onnx_runtime import folded
from mmhri.runtime.errors import InputError

DTYPES = {1: torch.float32, 2: torch.uint8, 6: torch.int32, 7: torch.int64, 9: torch.bool}
DTYPES.update({10: torch.float16, 11: torch.float64})
# Their later inputs are sizes or axes, which stay on the host so that nothing waits for them.
SHAPED = "Reshape Expand Slice Squeeze Unsqueeze Split Tile TopK ReduceSum Resize Clip CumSum Pad"


def _conv(x: Tensor, weight: Tensor, bias: Tensor | None = None, **a: Any) -> Tensor:
    conv = (F.conv1d, F.conv2d)[x.dim() - 3]
    return conv(x, weight, bias, a["strides"], a["pads"][: x.dim() - 2], a["dilations"], a["group"])


def _pool(pool: Callable) -> Callable:
    return lambda x, **a: pool(x, a["kernel_shape"], a["strides"], a["pads"][:2])


def _gemm(x: Tensor, weight: Tensor, bias: Tensor | None = None, **a: Any) -> Tensor:
    return F.linear(x, weight if a.get("transB") else weight.T, bias)


def _slice(x: Tensor, starts: list, ends: list, axes: list, steps: list | None = None) -> Tensor:
    index = [slice(None)] * x.dim()
    for axis, *bounds in zip(axes, starts, ends, steps or [1] * len(axes)):
        index[axis] = slice(*bounds)
    return x[tuple(index)]


def _gather(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    axis %= x.dim()
    picked = x.index_select(axis, index.flatten() % x.shape[axis])
    return picked.reshape(*x.shape[:axis], *index.shape, *x.shape[axis + 1 :])


def _resize(x: Tensor, region: Any, scales: Any, sizes: Any = None, **a: Any) -> Tensor:
    size = sizes[2:] if sizes else [int(n * scale) for n, scale in zip(x.shape[2:], scales[2:])]
    smooth = ("linear", "bilinear")[x.dim() - 3]
    return F.interpolate(x, size, mode="nearest" if a["mode"] == b"nearest" else smooth)


def _reduction(function: Callable) -> Callable:
    return lambda x, axes=None, keepdims=1, **a: function(
        x, axes or [*range(x.dim())], bool(keepdims)
    )


def _plain(function: Callable) -> Callable:
    return lambda *inputs, **attributes: function(*inputs)


ELEMENTWISE = (
    "Add Sub Mul Div Pow Sqrt Exp Log Sin Cos Abs Neg Relu Sigmoid Tanh Less Greater Where"
)
OPERATORS: dict[str, Callable] = dict(
    {name: _plain(getattr(torch, name.lower())) for name in (*ELEMENTWISE.split(), "MatMul")},
    And=torch.logical_and,
    ArgMax=lambda x, axis, keepdims=1, **a: x.argmax(axis, bool(keepdims)),
    AveragePool=_pool(F.avg_pool2d),
    BatchNormalization=lambda x, w, b, mean, var, **a: F.batch_norm(
        x, mean, var, w, b, eps=a["epsilon"]
    ),
    Cast=lambda x, to: x.to(DTYPES[to]),
    Clip=torch.clamp,
    Concat=lambda *parts, axis: torch.cat(parts, axis),
    Conv=_conv,
    CumSum=lambda x, axis, **a: x.cumsum(axis),
    DepthToSpace=lambda x, blocksize, **a: F.pixel_shuffle(x, blocksize),
    Equal=torch.eq,
    Expand=lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, shape)),
    Flatten=lambda x, axis=1: x.reshape(x.shape[:axis].numel(), -1),
    Gather=_gather,
    GatherElements=lambda x, index, axis=0: x.gather(axis, index),
    Gemm=_gemm,
    GlobalAveragePool=lambda x: x.mean((2, 3), keepdim=True),
    GreaterOrEqual=torch.ge,
    Identity=lambda x: x,
    LessOrEqual=torch.le,
    Max=lambda *parts: reduce(torch.maximum, parts),
    MaxPool=_pool(F.max_pool2d),
    Min=lambda *parts: reduce(torch.minimum, parts),
    Not=torch.logical_not,
    Or=torch.logical_or,
    Reciprocal=torch.reciprocal,
    ReduceL2=_reduction(lambda x, axes, keep: torch.linalg.vector_norm(x, 2, axes, keep)),
    ReduceMax=_reduction(torch.amax),
    ReduceMean=_reduction(torch.mean),
    ReduceSum=_reduction(torch.sum),
    Reshape=lambda x, shape, **a: x.reshape([n or x.shape[i] for i, n in enumerate(shape)]),
    Resize=_resize,
    Slice=_slice,
    Softmax=lambda x, axis=-1: x.softmax(axis),
    Split=lambda x, sizes, axis=0: x.split(sizes, axis),
    Squeeze=lambda x, axes: x.squeeze(axes),
    Tile=lambda x, repeats: x.repeat(repeats),
    TopK=lambda x, k, axis=-1, **a: x.topk(k[0], axis),
    Transpose=lambda x, perm: x.permute(perm),
    Unsqueeze=lambda x, axes: reduce(torch.unsqueeze, sorted(axes), x),
)
PRODUCTS = [OPERATORS[name] for name in ("Conv", "Gemm", "MatMul")]


class Interpreter:
    """Runs a graph node by node. With ``half``, layers that have weights compute in float16."""

    def __init__(self, graph: onnx.GraphProto, device: str, half: bool) -> None:
        unknown = sorted({node.op_type for node in graph.node} - OPERATORS.keys())
        if unknown:
            raise InputError(f"the torch back end has no {', '.join(unknown)}; choose another")
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        self.inputs, self.outputs = (
            [each.name for each in side] for side in (graph.input, graph.output)
        )
        self.steps = []
        for node in graph.node:
            constants: dict[int, Any] = {i: None for i, name in enumerate(node.input) if not name}
            weighted = OPERATORS[node.op_type] in PRODUCTS and node.input[1] in arrays
            for place, name in enumerate(node.input):
                if name in arrays and place and node.op_type in SHAPED.split():
                    constants[place] = arrays[name].tolist()
                elif name in arrays:
                    dtype = torch.float16 if half and weighted else None
                    constants[place] = torch.tensor(arrays[name], device=device, dtype=dtype)
            attributes = {
                each.name: onnx.helper.get_attribute_value(each) for each in node.attribute
            }
            names = list(node.input), list(node.output)
            self.steps.append(
                (OPERATORS[node.op_type], *names, constants, attributes, half and weighted)
            )
        self.last_use = {name: index for index, step in enumerate(self.steps) for name in step[1]}
        self.last_use.update(dict.fromkeys(self.outputs, -1))

    @torch.no_grad()
    def __call__(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        values = dict(zip(self.inputs, inputs))
        for index, (operator, reads, writes, constants, attributes, half) in enumerate(self.steps):
            given = [
                constants[i] if i in constants else values[name] for i, name in enumerate(reads)
            ]
            if half:
                result = operator(given[0].half(), *given[1:], **attributes).to(given[0].dtype)
            elif operator in PRODUCTS and given[0].is_cpu and given[0].dtype == torch.float16:
                # Most CPUs have no float16 arithmetic. GPUs also sum in float32, and then round.
                result = operator(*(each.float() for each in given), **attributes).half()
            else:
                result = operator(*given, **attributes)
            values.update(zip(writes, [result] if isinstance(result, Tensor) else result))
            for name in reads:
                if self.last_use[name] == index:
                    values.pop(name, None)
        return [values[name] for name in self.outputs]


class CudaGraphEngine:
    """Captures the interpreter's kernels at the first call, and replays them from then on."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter, self.graph = interpreter, torch.cuda.CUDAGraph()
        self.inputs: list[Tensor] = []

    def _capture(self, arrays: Sequence[np.ndarray]) -> None:
        self.inputs = [torch.tensor(array, device="cuda") for array in arrays]
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self.interpreter(self.inputs)  # libraries set themselves up on the first pass
        stream.synchronize()
        with torch.cuda.graph(self.graph, stream=stream, capture_error_mode="thread_local"):
            self.outputs = self.interpreter(self.inputs)

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        if not self.inputs:
            self._capture(arrays)
        for tensor, array in zip(self.inputs, arrays):
            tensor.copy_(torch.from_numpy(array))
        self.graph.replay()
        return [output.cpu().numpy() for output in self.outputs]


def has_gpu() -> bool:
    return torch.cuda.is_available()


def interpreter_for(graph: bytes, device: str, half: bool) -> Interpreter:
    model = onnx.load_from_string(graph)
    if any(node.op_type == "Constant" for node in model.graph.node):
        return Interpreter(onnx.load_from_string(folded(graph)).graph, device, half)
    return Interpreter(model.graph, device, half=False)  # folded on export, in its own precision


def load(graph: bytes, threads: int) -> Engine:
    if has_gpu():
        return CudaGraphEngine(interpreter_for(graph, "cuda", half=True))
    run = interpreter_for(graph, "cpu", half=False)
    return lambda *arrays: [output.numpy() for output in run(list(map(torch.tensor, arrays)))]
