"""AGANet as the paper has it: a space-dominant stage, then a time-dominant one.

Attention-Oriented Action Recognition for Real-Time Human-Robot Interaction (Song et al., ICPR
2020), https://arxiv.org/abs/2007.01065
"""

from __future__ import annotations

from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS, build_optional


class _OffsetNorm(nn.BatchNorm2d):
    """Batch norm that learns an offset and no scale."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, affine=False)
        self.offset = nn.Parameter(torch.zeros(channels, 1, 1))

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features) + self.offset


def _unit(
    in_channels: int,
    out_channels: int,
    kernel: tuple[int, int] = (5, 1),
    stride: tuple[int, int] = (1, 1),
    padded: bool = True,
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Sequential:
    """Kernels and strides are time by joint."""
    padding = (kernel[0] // 2, kernel[1] // 2) if padded else (0, 0)
    conv = nn.Conv2d(in_channels, out_channels, kernel, stride, padding)
    return nn.Sequential(_OffsetNorm(in_channels), conv, activation())


@MODELS.register_module()
class LSTA(BaseModule):
    """Local spatial-temporal attention: a mask over ticks and joints."""

    def __init__(self, channels: int = 8) -> None:
        super().__init__()
        self.mask = _unit(channels, 1, activation=nn.Sigmoid)

    def forward(self, features: Tensor) -> Tensor:
        return features * (1 + self.mask(features))


@MODELS.register_module()
class GSA(BaseModule):
    """Global semantic attention: a mask over channels, from the whole window."""

    def __init__(self, channels: int = 64) -> None:
        super().__init__()
        self.context = nn.Sequential(
            _unit(channels, channels, stride=(2, 1)), _unit(channels, channels)
        )
        self.mask = _unit(2 * channels, channels, (1, 1), activation=nn.Sigmoid)

    def forward(self, early: Tensor) -> Tensor:
        context = self.context(early)
        return self.mask(torch.cat([context.amax(2, True), context.mean(2, True)], 1))


@MODELS.register_module()
class AGANet(BaseModule):
    """(batch, T, joints, 4) skeletons to (batch, 64, T / 4) features.

    Without ``lsta`` and ``gsa`` it is the paper's base-AGANet.
    """

    def __init__(
        self, num_joints: int = 10, lsta: dict | None = None, gsa: dict | None = None
    ) -> None:
        super().__init__()
        self.sd1 = _unit(4, 8, (3, 5), stride=(1, 2))
        self.lsta = build_optional(lsta) or nn.Identity()
        self.sd2 = _unit(8, 32, (3, (num_joints + 1) // 2), padded=False)
        self.td12 = nn.Sequential(_unit(32, 32, stride=(2, 1)), _unit(32, 64, stride=(2, 1)))
        self.td34 = nn.Sequential(_unit(64, 64), _unit(64, 64))
        self.gsa = build_optional(gsa)

    def forward(self, skeletons: Tensor) -> Tensor:
        return self.with_gsa_mask(skeletons)[0]

    def with_gsa_mask(self, skeletons: Tensor) -> tuple[Tensor, Tensor]:
        """Give the features, and the (batch, 64, 1) mask for intermediate supervision."""
        image = skeletons.permute(0, 3, 1, 2)  # (batch, xyz and confidence, time, joint)
        early = self.td12(self.sd2(self.lsta(self.sd1(image))))
        late = self.td34(early)[..., 0]
        mask = torch.zeros_like(late[..., :1]) if self.gsa is None else self.gsa(early)[..., 0]
        return late * (1 + mask), mask

    def joint_attention(self, skeletons: Tensor) -> Tensor:
        """Give LSTA's (batch, T, joints) mask. Each of its columns stands for two joints."""
        lsta: Any = self.lsta
        mask = lsta.mask(self.sd1(skeletons.permute(0, 3, 1, 2)))[:, 0]
        return mask.repeat_interleave(2, -1)[..., : skeletons.shape[2]]
