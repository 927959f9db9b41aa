"""What makes a training step quick."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper
from timm.optim import Muon
from torch import nn
from torch.overrides import TorchFunctionMode

from mmhri.registry import OPTIM_WRAPPER_CONSTRUCTORS, OPTIM_WRAPPERS, OPTIMIZERS

OPTIMIZERS.register_module(name="TimmMuon", module=Muon)
CONV2D_ARGUMENTS = 7  # input, weight, bias, stride, padding, dilation, groups


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class MergedGroupsConstructor(DefaultOptimWrapperConstructor):
    """Puts the parameters that ``paramwise_cfg`` gives equal settings in one group.

    mmengine makes a group of each parameter, and an optimiser launches its kernels group by group.
    """

    def add_params(self, params: list[dict], module: nn.Module, *args: Any, **kwargs: Any) -> None:
        singles: list[dict] = []
        upstream = DefaultOptimWrapperConstructor(
            dict(self.optim_wrapper_cfg, optimizer=self.optimizer_cfg), self.paramwise_cfg
        )
        upstream.add_params(singles, module, *args, **kwargs)
        merged: dict[tuple, dict] = {}
        for group in singles:
            settings = {name: value for name, value in group.items() if name != "params"}
            key = tuple(sorted(settings.items()))
            merged.setdefault(key, dict(settings, params=[]))["params"] += group["params"]
        params += merged.values()


class _DepthwiseInFloat32(TorchFunctionMode):
    """oneDNN's bfloat16 gradient of a depthwise convolution is ten times slower than float32's."""

    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        if func is torch.conv2d and len(args) == CONV2D_ARGUMENTS:
            features, *settings, groups = args
            if groups > 1:
                with torch.autocast("cpu", enabled=False):
                    return func(features.float(), *settings, groups).to(features.dtype)
        return func(*args, **(kwargs or {}))


@OPTIM_WRAPPERS.register_module()
class BFloat16OptimWrapper(OptimWrapper):
    """Mixed precision on any GPU or CPU with bfloat16 arithmetic, and float32 on the others."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device.type
        with super().optim_context(model), ExitStack() as stack:
            if device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
                stack.enter_context(torch.autocast("cuda", torch.bfloat16))
            elif device == "cpu" and torch.cpu._is_avx512_bf16_supported():
                stack.enter_context(torch.autocast("cpu", torch.bfloat16))
                stack.enter_context(_DepthwiseInFloat32())
            yield
