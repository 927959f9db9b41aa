"""Ways to run a DETR faster. None changes a weight or its name, so checkpoints serve both ways."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from mmengine.model.efficient_conv_bn_eval import efficient_conv_bn_eval_forward
from torch import Tensor, nn

from mmhri.registry import TASK_UTILS
from mmhri.runtime.errors import InputError


def _without_weights(module: nn.Module, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
    return args, dict(kwargs, need_weights=False)


@TASK_UTILS.register_module()
class FusedAttention:
    """mmcv asks for attention weights and drops them, which rules out PyTorch's fused kernels."""

    def __call__(self, model: nn.Module) -> None:
        for module in model.modules():
            if isinstance(module, nn.MultiheadAttention):
                module.register_forward_pre_hook(_without_weights, with_kwargs=True)


def _unchanged(features: Tensor) -> Tensor:
    return features


@TASK_UTILS.register_module()
class FoldedBatchNorm:
    """Apply each frozen norm to its convolution's weights, and not to the much larger features."""

    def __call__(self, model: Any) -> None:
        if not getattr(model.backbone, "norm_eval", False):
            raise InputError("FoldedBatchNorm needs a backbone with norm_eval=True")
        for module in model.backbone.modules():
            for conv, norm in pairwise(module.children()):
                if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    conv.forward = partial(efficient_conv_bn_eval_forward, norm, conv)  # type: ignore
                    norm.forward = _unchanged  # type: ignore


def _channels_last(module: nn.Module, args: tuple) -> tuple:
    return (args[0].contiguous(memory_format=torch.channels_last),)


@TASK_UTILS.register_module()
class ChannelsLast:
    def __call__(self, model: Any) -> None:
        model.backbone.to(memory_format=torch.channels_last)
        model.backbone.register_forward_pre_hook(_channels_last)


def _in_float32(forward: Callable[[Tensor], Tensor], features: Tensor) -> Tensor:
    with torch.autocast(features.device.type, enabled=False):
        return forward(features.float())


@TASK_UTILS.register_module()
class Float32Parts:
    """Keep parts out of mixed precision. A ResNet's first layers cause most of its rounding."""

    def __init__(self, parts: Sequence[str] = ("backbone.conv1", "backbone.layer1.0")) -> None:
        self.parts = parts

    def __call__(self, model: nn.Module) -> None:
        for part in map(model.get_submodule, self.parts):
            part.forward = partial(_in_float32, part.forward)


@TASK_UTILS.register_module()
class Compiled:
    """``torch.compile`` for the parts that have no matching in them. The rest are its options."""

    def __init__(
        self, parts: Sequence[str] = ("backbone", "encoder", "decoder"), **options: Any
    ) -> None:
        self.parts, self.options = parts, options

    def __call__(self, model: nn.Module) -> None:
        for part in self.parts:
            model.get_submodule(part).compile(**self.options)
