"""Whether a crop shows a person at all."""

from __future__ import annotations

from typing import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmpose.structures import PoseDataSample
from torch import Tensor, nn

from mmhri.registry import MODELS


@MODELS.register_module()
class VerifierHead(BaseModule):
    """A linear probe. A few hundred pictures of nobody would not train anything larger."""

    def __init__(self, in_channels: int, dropout: float = 0.5) -> None:
        super().__init__()
        self.probe = nn.Sequential(
            nn.BatchNorm1d(in_channels, affine=False),
            nn.Dropout(dropout),
            nn.Linear(in_channels, 1),
        )

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        """Give the (batch) log odds of a person. The root evens out rare, strong features."""
        return self.probe(levels[-1].mean((2, 3)).sqrt())[:, 0]

    def loss(
        self, levels: Sequence[Tensor], samples: Sequence[PoseDataSample], train_cfg: dict
    ) -> dict[str, Tensor]:
        labelled = torch.cat([sample.gt_instance_labels.keypoint_weights for sample in samples])
        somebody, odds = labelled.amax(1), self(levels)
        return dict(
            loss_person=F.binary_cross_entropy_with_logits(odds, somebody),
            hits=((odds > 0) == somebody).float().mean(),
        )
