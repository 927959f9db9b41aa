"""A score for every class on every tick."""

from __future__ import annotations

import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS


@MODELS.register_module()
class DenseHead(BaseModule):
    """A linear layer, a resize to the window's length, and a sigmoid for each class.

    Args:
        rivalry: The weight of a softmax loss among the classes, which the paper does not have.
    """

    def __init__(self, in_channels: int, num_classes: int, rivalry: float = 0.0) -> None:
        super().__init__()
        self.num_classes, self.rivalry = num_classes, rivalry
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
        losses = dict(loss_action=(entropy * (targets >= 0)).sum(-1).mean())
        if self.rivalry:
            during, labels = targets.flatten(0, 1).max(-1)
            entropy = F.cross_entropy(
                logits.flatten(0, 1), labels, reduction="none", label_smoothing=0.1
            )
            losses["loss_rivalry"] = self.rivalry * (entropy * (during > 0)).mean()
        return losses
