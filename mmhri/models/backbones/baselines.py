"""The recognisers that the paper's Table II sets beside base-AGANet, each of about its size.

Each turns (batch, T, joints, 4) skeletons into (batch, channels, any length) features.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS

POOLED_LAYERS = 3


@MODELS.register_module()
class SkeletonImageCNN(BaseModule):
    """A VGG-like network on the skeleton image, which is first resized to a square."""

    def __init__(self, side: int = 48, widths: Sequence[int] = (8, 16, 48, 64, 48)) -> None:
        super().__init__()
        self.side = side
        layers: list[nn.Module] = [nn.BatchNorm2d(4)]
        for index, (before, after) in enumerate(pairwise([4, *widths])):
            layers.append(ConvModule(before, after, 3, padding=1, norm_cfg=dict(type="BN")))
            if index < POOLED_LAYERS:
                layers.append(nn.MaxPool2d(2))
        self.layers = nn.Sequential(*layers)

    def forward(self, skeletons: Tensor) -> Tensor:
        image = F.interpolate(skeletons.permute(0, 3, 1, 2), (self.side,) * 2, mode="bilinear")
        return self.layers(image).mean(-1)


@MODELS.register_module()
class SkeletonLSTM(BaseModule):
    def __init__(
        self, width: int, num_layers: int = 2, bidirectional: bool = False, num_joints: int = 10
    ) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(4 * num_joints)
        self.lstm = nn.LSTM(4 * num_joints, width, num_layers, bidirectional=bidirectional)

    def forward(self, skeletons: Tensor) -> Tensor:
        channels = self.norm(skeletons.flatten(2).transpose(1, 2))  # (batch, channels, time)
        states, _ = self.lstm(channels.permute(2, 0, 1))  # (time, batch, channels)
        return states.permute(1, 2, 0)


@MODELS.register_module()
class SkeletonGraphNetwork(BaseModule):
    """Any of mmaction2's graph networks, for one person, averaged over the joints."""

    def __init__(self, network: dict) -> None:
        super().__init__()
        self.network = MODELS.build(network)

    def forward(self, skeletons: Tensor) -> Tensor:
        return self.network(skeletons[:, None])[:, 0].mean(-1)
