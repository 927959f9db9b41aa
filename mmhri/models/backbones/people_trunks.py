"""``PeopleNet``'s trunks: small ones for the robot, and a large one to teach them.

All take BGR pictures with values from 0 to 255.
"""

from __future__ import annotations

from typing import Any

import timm
import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from mmhri.models.backbones.mobile import MobileTrunk
from mmhri.registry import MODELS

MID_GREY = 115.0  # ImageNet's mean
PATCH = 4  # pixels


def _as_imagenet(pixels: Tensor) -> Tensor:
    mean = pixels.new_tensor(IMAGENET_DEFAULT_MEAN)[:, None, None]
    std = pixels.new_tensor(IMAGENET_DEFAULT_STD)[:, None, None]
    return (pixels.flip(1) / 255 - mean) / std


def _in_strips(pixels: Tensor) -> Tensor:
    """Join each ``PATCH`` pixels of a row into one, which moves nothing in memory.

    A patch is then a column of these. ONNX Runtime's INT8 convolution spends its time on each
    pixel that it gathers, however few channels that has.
    """
    count, _, height, width = map(int, pixels.shape)
    channels_last = pixels.permute(0, 2, 3, 1)
    return channels_last.reshape(count, height, width // PATCH, 3 * PATCH).permute(0, 3, 1, 2)


def _blotches(count: int, size: int = 48) -> Tensor:
    """Give random pictures that have edges and shades at every scale, as photographs do."""
    pictures = torch.full((count, 3, size, size), MID_GREY)
    for cells in (1, 2, 5, 11, 23, size):
        shades = torch.randn(count, 1, cells, cells) + 0.4 * torch.randn(count, 3, cells, cells)
        shades = F.interpolate(shades, size, mode="bicubic")
        pictures += 45 / cells**0.5 * torch.rand(count, 1, 1, 1) * (shades + (4 * shades).tanh())
    return pictures.clamp(0, 255)


@MODELS.register_module()
class PatchMobileTrunk(BaseModule):
    """A MobileNetV4 (Qin et al. 2024), made quick in INT8. Gives strides 8, 16 and 32.

    Its own stem takes a third of its time in INT8, so a layer on 4x4 patches stands in for
    that. ReLU6 bounds the activations, so that 8 bits are enough for them.

    Args:
        name: A timm model whose first stage ends at stride 4 with 32 channels.
        pretrained: Download the ImageNet weights when training starts.
    """

    def __init__(self, name: str, pretrained: bool = True) -> None:
        super().__init__()
        self.name, self.pretrained = name, pretrained
        self.stem = nn.Sequential(
            nn.Conv2d(3 * PATCH, 64, (PATCH, 1), stride=(PATCH, 1), bias=False),
            nn.BatchNorm2d(64),
            nn.ReLU6(),
            nn.Conv2d(64, 32, 1, bias=False),
            nn.BatchNorm2d(32),
            nn.ReLU6(),
        )
        net: Any = timm.create_model(name, act_layer=nn.ReLU6)
        self.stages = nn.ModuleList(net.blocks[1:-1])

    def init_weights(self) -> None:
        if self.pretrained:
            net: Any = timm.create_model(self.name, pretrained=True).eval()
            self.stages.load_state_dict(nn.ModuleList(net.blocks[1:-1]).state_dict())
            self._imitate(nn.Sequential(net.conv_stem, net.bn1, net.blocks[0]))
        self._is_init = True

    def _imitate(self, original: nn.Module, steps: int = 300) -> None:
        """Fit our stem to the one whose outputs the pretrained stages expect."""
        device = next(self.stem.parameters()).device
        original.to(device).requires_grad_(False)
        optimizer = torch.optim.Adam(self.stem.parameters(), 0.02)
        schedule = torch.optim.lr_scheduler.PolynomialLR(optimizer, steps)
        for _ in range(steps):
            pictures = _blotches(16).to(device)
            wanted = original(_as_imagenet(pictures)).clamp(max=6)
            F.mse_loss(self.stem(_in_strips(pictures)), wanted).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features, levels = self.stem(_in_strips(pixels)), []
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        return levels


@MODELS.register_module()
class BgrMobileTrunk(MobileTrunk):
    """``MobileTrunk``, with ImageNet's frozen stem. It trains far sooner on a CPU.

    Args:
        frozen_stages: How many stages after the stem are frozen as well.
    """

    def __init__(self, frozen_stages: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.frozen_stages = frozen_stages
        self.stages[:frozen_stages].requires_grad_(False)

    def train(self, mode: bool = True) -> BgrMobileTrunk:
        super().train(mode)
        self.stages[: self.frozen_stages].eval()
        return self

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """The first convolution's weights take over the order and the scale of the channels."""
        first: Any = self.stem[0]
        mean = 255 * pixels.new_tensor(IMAGENET_DEFAULT_MEAN[::-1])[:, None, None]
        std = 255 * pixels.new_tensor(IMAGENET_DEFAULT_STD[::-1])[:, None, None]
        weight = first.weight.flip(1) / std
        features = F.conv2d(pixels - mean, weight, None, first.stride, first.padding)
        features, levels = self.stem[2](self.stem[1](features)), []
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        return levels


@MODELS.register_module()
class VisionTransformerTrunk(BaseModule):
    """One of timm's plain vision transformers. Gives one level, resampled to stride 8.

    Args:
        image_size: Pictures are resized to this multiple of the model's patch size.
    """

    def __init__(self, name: str, image_size: int, pretrained: bool = True) -> None:
        super().__init__()
        self.name, self.image_size, self.pretrained = name, image_size, pretrained
        self.transformer = self._transformer(pretrained=False)

    def _transformer(self, pretrained: bool) -> Any:
        return timm.create_model(self.name, pretrained, img_size=self.image_size, num_classes=0)

    def init_weights(self) -> None:
        if self.pretrained:
            self.transformer.load_state_dict(self._transformer(pretrained=True).state_dict())
        self._is_init = True

    def forward(self, pixels: Tensor) -> list[Tensor]:
        resized = F.interpolate(pixels, self.image_size, mode="bilinear")
        tokens = self.transformer.forward_features(_as_imagenet(resized))
        patches = tokens[:, self.transformer.num_prefix_tokens :]  # (batch, patches, channels)
        grid = patches.unflatten(1, self.transformer.patch_embed.grid_size).permute(0, 3, 1, 2)
        return [F.interpolate(grid, pixels.shape[-1] // 8, mode="bilinear")]
