"""What makes a training step quick."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest import mock

import torch
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper
from timm.optim import muon
from torch import nn
from torch.overrides import TorchFunctionMode

from mmhri.registry import OPTIM_WRAPPER_CONSTRUCTORS, OPTIM_WRAPPERS, OPTIMIZERS

CONV2D_ARGUMENTS = 7  # input, weight, bias, stride, padding, dilation, groups


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16, rather than emulating it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@OPTIMIZERS.register_module()
class TimmMuon(muon.Muon):
    """timm's Muon, in float32 on a device where its bfloat16 would be emulated.

    Emulated, one update takes longer than the rest of the training step. timm has no option for it.
    """

    def step(self, closure: Any = None) -> Any:
        native = has_bfloat16(self.param_groups[0]["params"][0].device)
        dtype = torch.bfloat16 if native else torch.float32
        orthogonalise = partial(muon.zeropower_via_newtonschulz, dtype=dtype)
        with mock.patch.object(muon, "zeropower_via_newtonschulz", orthogonalise):
            return super().step(closure)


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
            features, *settings = args
            if settings[-1] > 1:  # groups
                with torch.autocast("cpu", enabled=False):
                    return func(features.float(), *settings).to(features.dtype)
        return func(*args, **(kwargs or {}))


@OPTIM_WRAPPERS.register_module()
class BFloat16OptimWrapper(OptimWrapper):
    """Mixed precision on any GPU or CPU with bfloat16 arithmetic, and float32 on the others."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device
        with super().optim_context(model), ExitStack() as stack:
            if has_bfloat16(device):
                stack.enter_context(torch.autocast(device.type, torch.bfloat16))
                if device.type == "cpu":
                    stack.enter_context(_DepthwiseInFloat32())
            yield
