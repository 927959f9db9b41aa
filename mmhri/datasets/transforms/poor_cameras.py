"""Making a batch of pictures look as poorer cameras and light would show them."""

from __future__ import annotations

import random

import torch
import torch.nn.functional as F
from torch import Tensor

from mmhri.runtime.people.crops import DARK


def poorly_filmed(pictures: Tensor, strength: float = 1.0) -> Tensor:
    """Distort (batch, 3, height, width) values from 0 to 255.

    Args:
        strength: Scales the chance of each of the severe faults: grey, blur, darkness and noise.
    """
    count, device = len(pictures), pictures.device
    pictures = pictures.half() if pictures.is_cuda else pictures.float()

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(count, 1, 1, 1, device=device, dtype=pictures.dtype).uniform_(low, high)

    def normal(spread: float, channels: int = 1) -> Tensor:
        return spread * torch.randn(count, channels, 1, 1, device=device, dtype=pictures.dtype)

    def some(share: float) -> Tensor:
        return uniform(0, 1) < share * strength

    pictures = torch.where(some(0.1), pictures.roll(random.choice([1, 2]), 1), pictures)
    saturation = uniform(0.5, 1.4) * ~some(0.22)
    pictures = pictures.mean(1, keepdim=True).lerp(pictures, saturation)
    gain = (normal(0.22) + normal(0.07, 3) * (saturation > 0)).exp()
    pictures = 255 * gain * (pictures / 255).clamp(0, 1) ** normal(0.25).exp()
    pictures = pictures.lerp(uniform(60, 200), uniform(0, 0.35) * some(0.15))  # haze
    pictures = torch.where(some(0.2), _blurred(pictures), pictures)
    # The runtime brightens a dark crop, which leaves it dim and with few levels.
    dark = some(0.12)
    dimming = (DARK / pictures.mean((1, 2, 3), keepdim=True).clamp(min=DARK)) * uniform(0.7, 1.2)
    level = uniform(1, 10)
    pictures = torch.where(dark, pictures * dimming, pictures)
    noise = _noise(pictures)
    grey = saturation == 0  # as from an infrared camera, which is noisy too
    noise = torch.where(some(0.5) | grey, noise[:, :1], noise)
    deviation = torch.where(grey, uniform(0, 28), uniform(0, 1) ** 2 * 35 * (some(0.3) | dark))
    pictures = pictures + noise * deviation
    pictures = torch.where(dark, (pictures / level).round() * level, pictures)
    return pictures.clamp(0, 255)


def _blurred(pictures: Tensor) -> Tensor:
    """Blur by motion along one axis, or by a low resolution."""
    if random.random() < 0.4:
        reach = random.choice([(0, 2), (2, 0), (0, 3), (1, 1)])
        return F.avg_pool2d(pictures, [2 * r + 1 for r in reach], 1, reach, count_include_pad=False)
    small = F.interpolate(pictures, scale_factor=random.uniform(0.25, 0.7), mode="bilinear")
    return F.interpolate(small, pictures.shape[2:], mode="bilinear")


def _noise(pictures: Tensor) -> Tensor:
    """Give unit noise. A small person's crop is enlarged, and the sensor's noise with it."""
    count, channels, height, width = pictures.shape
    grain = random.choice([1, 1, 1, 2, 3])
    shape = count, height // grain, width // grain, channels
    noise = torch.randn(shape, device=pictures.device, dtype=pictures.dtype).permute(0, 3, 1, 2)
    return noise if grain == 1 else F.interpolate(noise, (height, width), mode="bilinear")
