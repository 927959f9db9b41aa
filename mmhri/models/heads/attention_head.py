"""The pre-attention map's head."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from mmhri.registry import MODELS


@MODELS.register_module()
class PreAttentionHead(BaseModule):
    """One map for each of the backbone's stacks, each of them supervised (the paper's Eq. 1).

    Args:
        upscale: Cells of the map for each cell of the features, along a side.
        logistic: Use a sigmoid and cross-entropy in place of the paper's squared error.
    """

    def __init__(
        self, in_channels: int, num_stacks: int = 1, upscale: int = 1, logistic: bool = False
    ) -> None:
        super().__init__()
        self.upscale, self.logistic = upscale, logistic
        self.outputs = nn.ModuleList(
            nn.Conv2d(in_channels, upscale**2, 1) for _ in range(num_stacks)
        )
        for output in self.outputs:
            nn.init.normal_(output.get_parameter("weight"), std=0.001)
            nn.init.constant_(output.get_parameter("bias"), -2.5 if logistic else 0.0)

    def _raw(self, stacks: Sequence[Tensor]) -> list[Tensor]:
        supervised = stacks[: len(self.outputs)]
        maps = [output(features) for output, features in zip(self.outputs, supervised, strict=True)]
        return [F.pixel_shuffle(raw, self.upscale) for raw in maps]

    def forward(self, stacks: Sequence[Tensor]) -> Tensor:
        """Give the last stack's (batch, 1, height, width) map, in 0 to 1."""
        raw = self._raw(stacks)[-1]
        return raw.sigmoid() if self.logistic else raw.clamp(0, 1)

    def loss(
        self, stacks: Sequence[Tensor], samples: Sequence[PoseDataSample], train_cfg: dict
    ) -> dict[str, Tensor]:
        target = torch.stack([sample.gt_fields.heatmaps for sample in samples])
        criterion = F.binary_cross_entropy_with_logits if self.logistic else F.mse_loss
        losses = [criterion(raw, target) for raw in self._raw(stacks)]
        return dict(loss_attention=torch.stack(losses).sum())
