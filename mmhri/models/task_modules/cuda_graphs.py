"""Replaying SSRT's network from a CUDA graph. On a fast GPU, Python is most of a small batch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from mmengine.dist import get_world_size
from torch import Tensor, nn

from mmhri.models.detectors.pair_detector import image_shapes
from mmhri.models.necks.support_features import Support
from mmhri.registry import TASK_UTILS
from mmhri.runtime.errors import InputError

WARM_UP_CALLS = 3  # as PyTorch's notes on CUDA graphs advise


class _Network(nn.Module):
    """Everything before the head, from tensors to tensors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor, shapes: Tensor) -> tuple[Tensor, ...]:
        states, support = self.model.decode(self.model.encode(images, shapes))
        return states, *(support or ())


def _captured_for_inference(network: _Network, *inputs: Tensor) -> Callable:
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_CALLS):
            network(*inputs)
    with torch.cuda.graph(graph, stream=stream):
        outputs = network(*inputs)

    def replay(*new_inputs: Tensor) -> tuple[Tensor, ...]:
        for kept, new in zip(inputs, new_inputs, strict=True):
            kept.copy_(new)
        graph.replay()
        return tuple(output.clone() for output in outputs)  # the next replay overwrites them

    return replay


def _captured_for_training(network: _Network, *inputs: Tensor) -> Callable:
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    graphed: Any = torch.cuda.make_graphed_callables(network, inputs, allow_unused_input=True)

    def replay(*new_inputs: Tensor) -> tuple[Tensor, ...]:
        for weight in weights:
            if weight.grad is not None:  # being accumulated, in memory that the graph will reuse
                weight.grad = weight.grad.clone()
        return graphed(*new_inputs)

    return replay


@TASK_UTILS.register_module()
class CudaGraphs:
    """Captures the first batch shape of training, and the first of inference, on one GPU.

    Other shapes, several GPUs and CPUs run as usual. So it suits a camera, or training batches
    that are padded to one size. Weights may change in place, but must stay where they are.
    """

    def __init__(self) -> None:
        self.graphs: dict[bool, tuple[tuple, Callable]] = {}  # by whether the model trains

    def __call__(self, model: Any) -> None:
        if not hasattr(model, "run"):
            raise InputError(f"CudaGraphs is for SSRT and QPIC, not {type(model).__name__}")
        model.run = partial(self._run, model, model.run)

    def _run(self, model: Any, eager: Callable, images: Tensor, samples: list) -> tuple:
        training = model.training
        if not images.is_cuda or get_world_size() > 1 or training != torch.is_grad_enabled():
            return eager(images, samples)
        mixed, dtype = torch.is_autocast_enabled("cuda"), torch.get_autocast_dtype("cuda")
        signature, shapes = (images.shape, mixed, dtype), image_shapes(images, samples)
        if training not in self.graphs:
            capture = _captured_for_training if training else _captured_for_inference
            # Autocast's cached weights would be freed while the graph still reads them.
            with torch.autocast("cuda", dtype, mixed, cache_enabled=False):
                self.graphs[training] = signature, capture(_Network(model), images.clone(), shapes)
        captured_signature, replay = self.graphs[training]
        if signature != captured_signature:
            return eager(images, samples)
        states, *support = replay(images, shapes)
        return states, Support(*support) if support else None
