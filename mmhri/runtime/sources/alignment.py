"""Moving a depth image into the colour camera's view."""

from __future__ import annotations

import cv2
import numpy as np

from mmhri.runtime.frames import Intrinsics


class DepthAligner:
    """Both cameras are taken to be pinholes. Sizes are width and height.

    Args:
        rotation, translation: Take a point from the depth camera's frame to the colour camera's.
    """

    def __init__(
        self,
        depth_lens: Intrinsics,
        depth_size: tuple[int, int],
        color_lens: Intrinsics,
        color_size: tuple[int, int],
        rotation: np.ndarray,
        translation: np.ndarray,
    ) -> None:
        pixels = np.stack(np.meshgrid(*map(np.arange, depth_size)), -1).reshape(-1, 2)
        rays = depth_lens.back_project(pixels, np.ones(len(pixels)))
        self.rays = (rotation @ rays.T).astype(np.float32)
        self.translation = translation.astype(np.float32)[:, None]
        self.lens, self.size = color_lens, color_size
        # Points land on a grid a little coarser than they are spaced, so that they leave no gaps.
        coarseness = min(0.95 * depth_lens.fx / color_lens.fx, 1.0)
        self.grid = [round(side * coarseness) for side in color_size]

    def __call__(self, depth: np.ndarray) -> np.ndarray:
        """Where two surfaces land on one pixel, the nearer hides the other."""
        x, y, z = self.rays * depth.ravel() + self.translation
        measured = (depth.ravel() > 0) & (z > 0)
        x, y, nearness = x[measured], y[measured], 1 / z[measured]
        (columns, rows), (width, height), lens = self.grid, self.size, self.lens
        u = (x * nearness * lens.fx + lens.cx + 0.5) * (columns / width)
        v = (y * nearness * lens.fy + lens.cy + 0.5) * (rows / height)
        inside = (u >= 0) & (u < columns) & (v >= 0) & (v < rows)
        nearest = np.zeros(rows * columns, np.float32)
        np.maximum.at(
            nearest, v[inside].astype(int) * columns + u[inside].astype(int), nearness[inside]
        )
        np.reciprocal(nearest, out=nearest, where=nearest > 0)
        return cv2.resize(
            nearest.reshape(rows, columns), self.size, interpolation=cv2.INTER_NEAREST_EXACT
        )
