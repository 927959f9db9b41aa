"""What makes training quick on a CPU."""

from __future__ import annotations

from contextlib import ExitStack, contextmanager
from typing import Any, Callable, Iterator

import torch
from mmengine.optim import OptimWrapper
from timm.optim import Muon
from torch import nn
from torch.overrides import TorchFunctionMode

from mmhri.registry import OPTIM_WRAPPERS, OPTIMIZERS

OPTIMIZERS.register_module(name="TimmMuon", module=Muon)


class _DepthwiseInFloat32(TorchFunctionMode):
    """oneDNN's bfloat16 gradient of a depthwise convolution is ten times slower than float32's."""

    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        if func is torch.conv2d and len(args) == 7 and args[6] > 1:
            with torch.autocast("cpu", enabled=False):
                return func(args[0].float(), *args[1:]).to(args[0].dtype)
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
