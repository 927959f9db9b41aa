"""Moving a depth image into the colour camera's view."""

from __future__ import annotations

import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Intrinsics

# Points land on a grid a little coarser than they are spaced, so that they leave no gaps.
GRID_DENSITY = 0.95


class DepthAligner:
    """Each step on a whole image releases the GIL, so a reader's thread never stalls the pipeline.

    Args:
        depth_size, color_size: Width and height.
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
        self.depth_size, self.color_size = depth_size, color_size
        rays = _rays(depth_lens, depth_size)
        self.rays = (rotation @ rays.T).astype(np.float32)  # (3, depth pixels)
        self.translation = translation.astype(np.float32)[:, None]

        width, height = color_size
        density = min(GRID_DENSITY * depth_lens.fx / color_lens.fx, 1.0)
        self.columns, self.rows = round(width * density), round(height * density)
        across, down = self.columns / width, self.rows / height
        # This lens gives positions on the grid with a border of one cell, for points out of view.
        self.grid_lens = Intrinsics(
            color_lens.fx * across,
            color_lens.fy * down,
            (color_lens.cx + 0.5) * across + 1,
            (color_lens.cy + 0.5) * down + 1,
            color_lens.distortion,
            color_lens.fisheye,
        )
        # Beyond the picture's corners, a distortion polynomial folds rays back into view.
        corners = np.array([[-1, -1], [width, -1], [-1, height], [width, height]], float)
        corner_rays = color_lens.back_project(corners, np.ones(4))[:, :2]
        self.widest = 1.1 * float(np.square(corner_rays).sum(axis=1).max())

    def __call__(self, depth: np.ndarray) -> np.ndarray:
        """Turn the depth camera's float32 metres, 0 where unmeasured, into the colour camera's."""
        if depth.shape[::-1] != self.depth_size:
            raise InputError(
                f"depth has a width and height of {depth.shape[::-1]}, "
                f"but its intrinsics are for {self.depth_size}"
            )
        points = self.rays * depth.ravel()
        points += self.translation
        x, y, z = points
        seen = (depth.ravel() > 0) & (z > 0)
        np.maximum(z, 1e-3, out=z)
        x /= z
        y /= z
        if self.grid_lens.distortion:
            seen &= x * x + y * y < self.widest
            x *= seen
            y *= seen
        column, row = self.grid_lens.pixels(x, y)
        cells = row.clip(0, self.rows + 1, out=row).astype(np.intp)
        cells *= self.columns + 2
        cells += column.clip(0, self.columns + 1, out=column).astype(np.intp)
        cells *= seen  # cell 0 is in the border
        nearest = _nearest_in_each(cells, z, self.rows + 2, self.columns + 2)
        return cv2.resize(nearest, self.color_size, interpolation=cv2.INTER_NEAREST_EXACT)


def _rays(lens: Intrinsics, size: tuple[int, int]) -> np.ndarray:
    """Give the (pixels, 3) points at a depth of 1, row by row."""
    width, height = size
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).reshape(-1, 2)
    return lens.back_project(pixels, np.ones(len(pixels)))


def _nearest_in_each(cells: np.ndarray, z: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Give each cell's smallest depth, since the nearer surface hides the other, less the border.

    ``np.minimum.at`` does this in one call, but holds the GIL, for 30 ms before NumPy 1.25.
    """
    grid = np.zeros((rows, columns), np.float32)
    flat = grid.ravel()
    while len(cells):
        flat[cells] = z  # of several points in a cell, any one stays
        grid[[0, -1]] = grid[:, [0, -1]] = 0
        nearer = np.flatnonzero(z < flat.take(cells))
        cells, z = cells[nearer], z[nearer]
    return grid[1:-1, 1:-1]
