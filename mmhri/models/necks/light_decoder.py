"""The upward half of an hourglass, over a trunk's features."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS


def _conv_bn(in_channels: int, out_channels: int, kernel: int) -> nn.Sequential:
    conv = nn.Conv2d(in_channels, out_channels, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(out_channels))


@MODELS.register_module()
class LightDecoder(BaseModule):
    """Merges features from the coarsest to the finest, and gives the finest.

    Args:
        in_channels, widths, depths: For each level, finest first: the trunk's channels, ours,
            and the number of residual 3x3 convolutions.
    """

    def __init__(
        self, in_channels: Sequence[int], widths: Sequence[int], depths: Sequence[int]
    ) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(
            _conv_bn(channels, width, 1)
            for channels, width in zip(in_channels, widths, strict=True)
        )
        self.lifts = nn.ModuleList(_conv_bn(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.blocks: Any = nn.ModuleList(
            nn.ModuleList(_conv_bn(width, width, 3) for _ in range(depth))
            for width, depth in zip(widths, depths, strict=True)
        )

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        merged = levels[-1]
        for index in reversed(range(len(levels))):
            features = self.laterals[index](levels[index])
            if index < len(self.lifts):
                features = features + F.interpolate(self.lifts[index](merged), scale_factor=2.0)
            merged = F.relu(features)
            for block in self.blocks[index]:
                merged = F.relu(merged + block(merged))
        return [merged]
