"""Pretrained mobile trunks from timm."""

from __future__ import annotations

from typing import Any

import timm
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmhri.registry import MODELS


@MODELS.register_module()
class MobileTrunk(BaseModule):
    """One of timm's MobileNets, without its last, wide layer. Gives strides 8, 16 and 32.

    The layers down to stride 4 are frozen: they cost a third of a training step and gain little.

    Args:
        name: A timm model whose first stage ends at stride 4.
        pretrained: Download the ImageNet weights when training starts.
        depth: Take a fourth channel, which joins at stride 4 and starts with no effect.
    """

    def __init__(self, name: str, pretrained: bool = True, depth: bool = False) -> None:
        super().__init__()
        self.name, self.pretrained = name, pretrained
        self.stem, self.stages = self._layers(pretrained=False)
        self.stem.requires_grad_(False)
        self.depth_stem = None
        if depth:
            width = next(m for m in self.stages.modules() if isinstance(m, nn.Conv2d)).in_channels
            self.depth_stem = nn.Conv2d(1, width, 4, stride=4, bias=False)
            nn.init.zeros_(self.depth_stem.weight)

    def _layers(self, pretrained: bool) -> tuple[nn.Sequential, nn.ModuleList]:
        net: Any = timm.create_model(self.name, pretrained=pretrained)
        return nn.Sequential(net.conv_stem, net.bn1, net.blocks[0]), nn.ModuleList(net.blocks[1:-1])

    def init_weights(self) -> None:
        if self.pretrained:
            imagenet = self._layers(pretrained=True)
            for ours, theirs in zip((self.stem, self.stages), imagenet, strict=True):
                ours.load_state_dict(theirs.state_dict())
        self._is_init = True

    def train(self, mode: bool = True) -> MobileTrunk:
        super().train(mode)
        self.stem.eval()
        return self

    def forward(self, images: Tensor) -> list[Tensor]:
        if self.depth_stem is None:
            features = self.stem(images)
        else:
            features = self.stem(images[:, :3]) + self.depth_stem(images[:, 3:])
        outputs = []
        for stage in self.stages:
            features = stage(features)
            outputs.append(features)
        return outputs
