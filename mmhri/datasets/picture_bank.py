"""Pictures of any size, kept on the training device and cut into views a batch at a time."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor


class Views(NamedTuple):
    """A batch of square views, each of one picture.

    Attributes:
        picture: (batch) indices into the bank.
        centre: (batch, 2) in the picture's pixels.
        axes: (batch, 2, 2). Row 0 is the step in the picture for one pixel to the right in the
            view, and row 1 for one pixel down.
        size: The views' side in pixels.
    """

    picture: Tensor
    centre: Tensor
    axes: Tensor
    size: int

    @classmethod
    def of(
        cls, picture: Tensor, centre: Tensor, side: Tensor, angle: Tensor, flip: Tensor, size: int
    ) -> Views:
        """Describe views by their side in the picture's pixels, radians and mirroring."""
        right = torch.stack([angle.cos(), angle.sin()], -1) * torch.where(flip, -1, 1)[:, None]
        down = torch.stack([-angle.sin(), angle.cos()], -1)
        axes = torch.stack([right, down], 1) * (side / size)[:, None, None]
        return cls(picture, centre, axes, size)

    @property
    def step(self) -> Tensor:
        """(batch) pixels of the picture for each pixel of the view."""
        return self.axes[:, 0].norm(dim=-1)

    def to_view(self, points: Tensor) -> Tensor:
        """Move (batch, ..., 2) points from the pictures into the views."""
        offsets = points.flatten(1, -2) - self.centre[:, None]
        inverse = self.axes.mT / self.step[:, None, None] ** 2  # the axes are orthogonal
        return (offsets @ inverse).view_as(points) + (self.size - 1) / 2

    def to_picture(self, points: Tensor) -> Tensor:
        """Move (batch, ..., 2) points from the views into the pictures."""
        offsets = points.flatten(1, -2) - (self.size - 1) / 2
        return (offsets @ self.axes + self.centre[:, None]).view_as(points)


class PictureBank:
    """BGR pictures end to end in one tensor, with a pixel in each 32-bit word.

    Attributes:
        sizes: (pictures, 2) widths and heights.
    """

    def __init__(self, pictures: list[np.ndarray], device: torch.device) -> None:
        """It empties the list as it goes, so that the pictures are never in memory twice."""
        sizes = torch.tensor([picture.shape[1::-1] for picture in pictures])
        ends = sizes.prod(1).cumsum(0)
        starts = ends - sizes.prod(1)
        self.pixels = torch.empty(int(ends[-1]), dtype=torch.int32, device=device)
        for start, end in zip(starts.flip(0).tolist(), ends.flip(0).tolist(), strict=True):
            words = cv2.cvtColor(pictures.pop(), cv2.COLOR_BGR2BGRA).view(np.int32)
            self.pixels[start:end] = torch.from_numpy(words.ravel())
        self.sizes, self.starts = sizes.to(device), starts.to(device)

    def cut(self, views: Views) -> tuple[Tensor, Tensor]:
        """Sample bilinearly, as the runtime's ``warp`` does.

        Returns:
            (batch, 3, size, size) values from 0 to 255, and (batch, 1, size, size) flags for the
            pixels that lie inside the picture. The others are undefined.
        """
        return self._gathered(views) if self.pixels.is_cuda else self._warped(views)

    def _warped(self, views: Views) -> tuple[Tensor, Tensor]:
        """On a CPU, OpenCV is many times quicker, though it takes the views one by one."""
        size, flags = views.size, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        origins = views.to_picture(torch.zeros(len(views.picture), 1, 2))
        matrices = torch.cat([views.axes, origins], 1).mT.numpy()
        warped = []
        for picture, matrix in zip(views.picture.tolist(), matrices, strict=True):
            start, (width, height) = int(self.starts[picture]), self.sizes[picture].tolist()
            words = self.pixels[start : start + width * height].numpy()
            bgra = words.view(np.uint8).reshape(height, width, 4)
            warped.append(cv2.warpAffine(bgra, matrix, (size, size), flags=flags))
        planes = torch.from_numpy(np.stack(warped)).permute(0, 3, 1, 2)
        return planes[:, :3].contiguous(), planes[:, 3:] > 127

    def _gathered(self, views: Views) -> tuple[Tensor, Tensor]:
        steps = torch.arange(views.size, device=self.pixels.device) - (views.size - 1) / 2
        # Each of these is (batch, row, column).
        x, y = (
            views.centre[:, axis, None, None]
            + views.axes[:, 0, axis, None, None] * steps
            + views.axes[:, 1, axis, None, None] * steps[:, None]
            for axis in (0, 1)
        )
        width, height = self.sizes[views.picture].T[..., None, None]
        left = torch.minimum(x.floor().clamp(min=0), width - 2)
        top = torch.minimum(y.floor().clamp(min=0), height - 2)
        across, down = x - left, y - top
        inside = (torch.maximum((across - 0.5).abs(), (down - 0.5).abs()) <= 1)[:, None]
        first = self.starts[views.picture, None, None] + top.long() * width + left.long()

        def colors(index: Tensor) -> Tensor:
            return self.pixels[index][..., None].view(torch.uint8)[..., :3].half()

        across, down = (share.clamp(0, 1).half()[..., None] for share in (across, down))
        upper = colors(first).lerp(colors(first + 1), across)
        lower = colors(first + width).lerp(colors(first + (width + 1)), across)
        return upper.lerp(lower, down).permute(0, 3, 1, 2), inside
