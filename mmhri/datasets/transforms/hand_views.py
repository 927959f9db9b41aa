"""Augmentation of whole batches of hand patches, on the device that holds them.

A batch is a dict of tensors, as ``HandPatchDataset`` describes. Positions in it are those of
``grid_sample``: -1 to 1 across the picture.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from mmhri.annotations.hand_patches import PATCH_SIZE, PATCH_WIDENING
from mmhri.datasets.hand_labels import CLASSES
from mmhri.registry import TRANSFORMS
from mmhri.runtime.people.hands import CLOSE_WIDENING

LUMA = (0.114, 0.587, 0.299)  # of B, G and R
BLOCK = 8  # pixels across a block of JPEG and of most video codecs
CLOSE_SHIFT = 0.04  # crops; how far a hand moves between frames, or its box is off
BLUR_RADIUS = 5  # pixels
THUMBS = slice(CLASSES.index("thumbs_up"), CLASSES.index("thumbs_down") + 1)
CALL, OTHER, NO_HAND = map(CLASSES.index, ("call", "other", "no_hand"))
LEANING, TURNED_OVER, UPSIDE_DOWN = 35, 70, 120  # degrees


def _uniform(like: Tensor, low: float, high: float, *shape: int) -> Tensor:
    """Draw (batch, *shape) numbers, for the batch and the device of another tensor."""
    return torch.empty(len(like), *shape, device=like.device).uniform_(low, high)


def _log_uniform(like: Tensor, low: float, high: float, *shape: int) -> Tensor:
    return _uniform(like, math.log(low), math.log(high), *shape).exp()


def _chance(like: Tensor, probability: float, *shape: int) -> Tensor:
    return _uniform(like, 0, 1, *shape) < probability


def _rotations(radians: Tensor) -> Tensor:
    cos, sin = radians.cos(), radians.sin()
    return torch.stack([cos, -sin, sin, cos], 1).unflatten(1, (2, 2))


def _luma(images: Tensor) -> Tensor:
    blue, green, red = images.split(1, dim=1)
    return LUMA[0] * blue + LUMA[1] * green + LUMA[2] * red


@TRANSFORMS.register_module()
class RandomHandView:
    """Cuts the network's crop from each patch, off centre, at any scale, turned and mirrored.

    A tight crop is blended into a background. So are some other patches, with a hand or without,
    so that a seam tells the network nothing.

    Args:
        fill: The range of the hand's size, as a share of the crop's.
        shift: The standard deviation of the hand's distance from the centre, in crops.
        close: The chance of a crop like the runtime's once it knows the box: large and centred.
        degrees: The standard deviation of the turn.
        spin: The chance of any turn at all, for a hand with landmarks.
        paste: The chance that a patch with real surroundings gets other ones.
    """

    def __init__(
        self,
        size: int,
        fill: tuple[float, float] = (0.27, 0.75),
        shift: float = 0.11,
        close: float = 0.3,
        degrees: float = 13.0,
        spin: float = 0.12,
        paste: float = 0.2,
    ) -> None:
        self.size, self.fill, self.shift, self.close = size, fill, shift, close
        self.degrees, self.spin, self.paste = degrees, spin, paste

    def __call__(self, batch: dict) -> dict:
        patches = batch["inputs"].float()
        close = _chance(patches, self.close)
        close_fill = _log_uniform(patches, 0.85, 1.15) / CLOSE_WIDENING
        fill = torch.where(close, close_fill, _log_uniform(patches, *self.fill))
        shift = torch.where(close, CLOSE_SHIFT, self.shift)[:, None]
        centre = (2 * shift * torch.randn_like(batch["extent"])).clamp(-0.65, 0.65)
        spun = _chance(patches, self.spin) & batch["has_landmarks"]
        slight = (math.radians(self.degrees) * torch.randn_like(fill)).clamp(-0.6, 0.6)
        radians = torch.where(spun, _uniform(patches, -math.pi, math.pi), slight)
        mirror = torch.where(_chance(patches, 0.5), -1.0, 1.0)
        stretch = _log_uniform(patches, 0.9, 1.1)
        # Takes a point in boxes from the hand's centre to the crop, about the hand's place in it.
        axes = torch.stack([mirror * stretch, 1 / stretch], 1)
        linear = 2 * fill[:, None, None] * _rotations(radians) * axes[:, None, :]

        inverse = _rotations(-radians) / (2 * fill[:, None, None] * axes[:, :, None])
        affine = torch.cat([inverse, -inverse @ centre[..., None]], 2)
        shape = [len(patches), 3, self.size, self.size]
        in_boxes = F.affine_grid(affine, shape, align_corners=False)  # (batch, y, x, xy)
        grid = in_boxes * 2 / PATCH_WIDENING
        images = F.grid_sample(patches, grid, padding_mode="reflection", align_corners=False)

        xy = batch["landmarks"][..., :2] @ linear.mT
        depth = batch["landmarks"][..., 2:] * 2 * fill[:, None, None]
        return dict(
            batch,
            inputs=self._pasted(images, in_boxes, batch),
            # The box around the ellipse in the old box: a turned hand does not fill the corners.
            box=torch.cat([centre, (linear * batch["extent"][:, None]).norm(dim=2)], 1),
            landmarks=torch.cat([xy, depth], 2) / (2 * fill[:, None, None]),
            chirality=batch["chirality"] * mirror,
            allowed=self._allowed_when_turned(batch["allowed"], radians),
            pixels=batch["pixels"] / fill,
        )

    def _pasted(self, images: Tensor, in_boxes: Tensor, batch: dict) -> Tensor:
        beyond = (in_boxes.abs() - batch["extent"][:, None, None] / 2).clamp(min=0)
        outside = torch.hypot(*beyond.unbind(-1))
        feather = _log_uniform(images, 0.04, 0.5, 1, 1)
        alpha = (1 - outside / feather).clamp(0, 1)[:, None]
        pasted = batch["tight"] | (_chance(images, self.paste) & batch["has_landmarks"])
        pasted |= _chance(images, 0.4) & ~batch["allowed"][:, :NO_HAND].any(1)
        top, left = torch.randint(PATCH_SIZE - self.size + 1, [2]).tolist()
        backgrounds = batch["backgrounds"][..., top : top + self.size, left : left + self.size]
        colour_gap = (images - backgrounds).mean((2, 3), keepdim=True)
        backgrounds = backgrounds + _uniform(images, 0, 1, 1, 1, 1) * colour_gap
        alpha = torch.where(pasted[:, None, None, None], alpha, 1.0)
        return torch.lerp(backgrounds.clamp(0, 255), images, alpha)

    @staticmethod
    def _allowed_when_turned(allowed: Tensor, radians: Tensor) -> Tensor:
        """A shape loses its name as it turns over, and a hand that had none may gain one."""
        degrees = radians.abs().rad2deg()[:, None]
        leaning = allowed.clone()
        leaning[:, :OTHER] |= allowed[:, OTHER, None]
        leaning[:, OTHER] = True
        turned_over = leaning.clone()
        turned_over[:, :OTHER] = allowed[:, OTHER, None]
        turned_over[:, CALL] |= allowed[:, CALL]  # it is made at any angle
        was_thumb = allowed[:, THUMBS].any(1, keepdim=True)
        turned_over[:, THUMBS] |= was_thumb & (degrees > UPSIDE_DOWN)
        turned = torch.where(degrees > TURNED_OVER, turned_over, leaning)
        return torch.where(degrees > LEANING, turned, allowed)


@TRANSFORMS.register_module()
class RandomLighting:
    """Changes exposure, colour balance, contrast and saturation, and shades one side.

    Args:
        grey: The chance of no colour, as from an infrared camera.
        dark: The chance of an exposure of about a quarter.
    """

    def __init__(self, grey: float = 0.1, dark: float = 0.1) -> None:
        self.grey, self.dark = grey, dark

    def __call__(self, batch: dict) -> dict:
        images = (batch["inputs"] / 255).clamp(0, 1)
        images = images ** _log_uniform(images, 0.65, 1.5, 1, 1, 1)
        gain = _log_uniform(images, 0.6, 1.3, 1, 1, 1) * _log_uniform(images, 0.88, 1.14, 3, 1, 1)
        gain = torch.where(_chance(images, self.dark, 1, 1, 1), gain / 4, gain)
        shading = F.interpolate(
            _log_uniform(images, 0.8, 1.2, 1, 3, 3), images.shape[2:], mode="bilinear"
        )
        images = images * gain * shading
        saturation = _uniform(images, 0.4, 1.5, 1, 1, 1) * ~_chance(images, self.grey, 1, 1, 1)
        images = torch.lerp(_luma(images), images, saturation)
        return dict(batch, inputs=255 * images.clamp(0, 1))


@TRANSFORMS.register_module()
class RandomVideoLoss:
    """Makes sharp photographs look like video of a distant hand: blurred, small, noisy, compressed.

    Args:
        resolutions: Pixels across the crop in the pretended video, multiples of 8. Each goes to an
            equal part of the batch, and None leaves its part as it is. So is a patch left that
            was about that coarse already.
        motion: The chance of motion blur.
    """

    def __init__(
        self,
        resolutions: Sequence[int | None] = (32, 40, 48, 64, 96, 96, None),
        motion: float = 0.18,
    ) -> None:
        self.resolutions, self.motion = resolutions, motion
        index = torch.arange(BLOCK)
        cosines = torch.cos(math.pi / BLOCK * (index + 0.5) * index[:, None])
        self.dct = F.normalize(cosines, dim=1)  # (frequency, pixel), orthonormal
        self.coarseness = 1 + (index + index[:, None]) / 3  # high frequencies are rounded more

    def __call__(self, batch: dict) -> dict:
        images, parts = batch["inputs"], []
        self.dct, self.coarseness = self.dct.to(images), self.coarseness.to(images)
        count = len(self.resolutions)
        for resolution, part, pixels in zip(
            self.resolutions,
            images.tensor_split(count),
            batch["pixels"].tensor_split(count),
            strict=True,
        ):
            if resolution is None or not len(part):
                parts.append(part)
                continue
            small = F.interpolate(self._blurred(part), resolution, mode="area")
            small = small + _log_uniform(small, 0.3, 7, 1, 1, 1) * torch.randn_like(small)
            lossy = F.interpolate(self._compressed(small), part.shape[2:], mode="bilinear")
            parts.append(torch.where((pixels > resolution)[:, None, None, None], lossy, part))
        return dict(batch, inputs=torch.cat(parts).clamp(0, 255))

    def _blurred(self, images: Tensor) -> Tensor:
        """Convolve each picture with its own Gaussian, which is long in one direction."""
        across = _log_uniform(images, 0.2, 0.7)
        along = torch.where(_chance(images, self.motion), _uniform(images, 1, 3), across)
        steps = torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1.0, device=images.device)
        offsets = torch.cartesian_prod(steps, steps) @ _rotations(_uniform(images, 0, math.pi))
        in_sigmas = offsets / torch.stack([along, across], 1)[:, None]  # (batch, tap, axis)
        kernels = (-in_sigmas.square().sum(2) / 2).softmax(1).view(-1, 1, len(steps), len(steps))
        kernels = F.threshold(kernels, 1e-6, 0.0)  # denormal numbers would slow a CPU twentyfold
        # Pictures take the place of channels, so that one grouped convolution does them all.
        padded = F.pad(images.transpose(0, 1), [BLUR_RADIUS] * 4, mode="replicate")
        return F.conv2d(padded, kernels, groups=len(images)).transpose(0, 1)

    def _compressed(self, images: Tensor) -> Tensor:
        """Round the brightness's block cosine transform, and halve the colour's resolution."""
        luma = _luma(images)
        chroma = F.interpolate(F.avg_pool2d(images - luma, 2), scale_factor=2, mode="bilinear")
        # (batch, block row, block column, y, x)
        blocks = luma[:, 0].unfold(1, BLOCK, BLOCK).unfold(2, BLOCK, BLOCK)
        step = _log_uniform(images, 0.7, 12, 1, 1, 1, 1) * self.coarseness
        rounded = (self.dct @ blocks @ self.dct.T / step).round() * step
        restored = self.dct.T @ rounded @ self.dct
        return restored.transpose(2, 3).reshape(luma.shape) + chroma
