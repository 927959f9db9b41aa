"""PAPNet's compressed hourglasses (Section II of https://arxiv.org/abs/2007.01065)."""

from __future__ import annotations

from collections.abc import Sequence

from mmcv.cnn import ConvModule
from mmengine.model import BaseModule
from mmpose.models.backbones.hourglass import HourglassModule
from torch import Tensor, nn

from mmhri.registry import MODELS

BATCH_NORM = dict(type="BN")


@MODELS.register_module()
class CompactHourglass(BaseModule):
    """mmpose's hourglasses behind a light stem that takes any number of channels.

    It gives each stack's features, at a quarter of the input's size, for intermediate supervision.

    Args:
        widths: Channels at each scale of an hourglass, finest first.
    """

    def __init__(
        self,
        in_channels: int = 3,
        widths: Sequence[int] = (24, 32, 40, 52),
        num_stacks: int = 2,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        width, depth = widths[0], len(widths) - 1
        self.stem = nn.Sequential(
            ConvModule(in_channels, 16, 3, stride=2, padding=1, norm_cfg=BATCH_NORM),
            ConvModule(16, width, 3, stride=2, padding=1, norm_cfg=BATCH_NORM),
        )
        self.stacks = nn.ModuleList(
            nn.Sequential(
                HourglassModule(depth, widths, [1] * len(widths), BATCH_NORM),
                ConvModule(width, width, 3, padding=1, norm_cfg=BATCH_NORM),
            )
            for _ in range(num_stacks)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        features, outputs = self.stem(images), []
        for stack in self.stacks:
            outputs.append(stack(features))
            features = features + outputs[-1]
        return outputs
