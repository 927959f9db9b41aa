"""A score for every class on every tick."""

from __future__ import annotations

import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS


@MODELS.register_module()
class DenseHead(BaseModule):
    """A linear layer, a resize to the window's length, and a sigmoid for each class."""

    def __init__(self, in_channels: int, num_classes: int) -> None:
        super().__init__()
        self.num_classes = num_classes
        self.linear = nn.Conv1d(in_channels, num_classes, 1)
        nn.init.constant_(self.linear.get_parameter("bias"), -3.0)

    def forward(self, features: Tensor, length: int) -> Tensor:
        """Turn (batch, channels, any length) into (batch, length, classes) logits."""
        logits = self.linear(features)
        if int(logits.shape[-1]) != length:
            logits = F.interpolate(logits, length, mode="linear")
        return logits.transpose(1, 2)

    def loss(self, logits: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """The paper's Eq. 3. Targets below zero are not scored."""
        entropy = F.binary_cross_entropy_with_logits(logits, targets.clamp(min=0), reduction="none")
        return dict(loss_action=(entropy * (targets >= 0)).sum(-1).mean())
