"""An empty room as a camera inside it sees it. The world has y down and the floor at y = 0."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from mmhri.runtime.frames import Intrinsics
from mmhri.synthetic.arm_paths import Rng
from mmhri.synthetic.canvas import Canvas

TEXELS = 256  # along each side of a surface


@dataclass(frozen=True)
class Camera:
    """``turn`` takes the camera's axes to the world's; ``size`` is width and height."""

    position: np.ndarray
    turn: np.ndarray
    intrinsics: Intrinsics
    size: tuple[int, int]

    def see(self, world: np.ndarray) -> np.ndarray:
        """Move (..., 3) world points into the camera frame."""
        return (world - self.position) @ self.turn


class Room:
    """A box with a tiled floor and pictures, doors and windows on its walls."""

    def __init__(self, rng: Rng, length: float = 6.0) -> None:
        half_width = rng.uniform(3, 4)
        self.low = np.array([-half_width, -2.8, -1.0], np.float32)
        self.high = np.array([half_width, 0.0, length], np.float32)
        paint = rng.uniform(170, 225) + rng.normal(0, 8, 3)
        tiles = (np.add.outer(*[np.arange(TEXELS) // 16] * 2) % 2)[..., None]
        floor = rng.uniform(90, 150) + rng.normal(0, 8, 3) + 14 * tiles
        ceiling = np.full_like(floor, 225)
        # For each axis, the surface at its low end and the one at its high end.
        walls = [self._wall(rng, paint * shade) for shade in (0.88, 0.92, 1.0, 1.0)]
        surfaces = [*walls[:2], ceiling, floor, *walls[2:]]
        self.atlas = np.concatenate(surfaces).clip(0, 255).astype(np.uint8)

    @staticmethod
    def _wall(rng: Rng, paint: np.ndarray) -> np.ndarray:
        wall = np.linspace(1.05, 0.88, TEXELS)[:, None, None] * np.tile(paint, (TEXELS, 1))
        wall[-10:] *= 0.6
        for left in range(8, TEXELS - 40, 48):
            top, width = int(rng.integers(60, 110)), int(rng.integers(18, 38))
            bottom = TEXELS if rng.random() < 0.3 else top + int(rng.integers(35, 80))
            wall[top:bottom, left : left + width] = 70
            fill = rng.uniform(90, 200) + rng.normal(0, 28, 3)
            wall[top + 3 : bottom - 3, left + 1 : left + width - 1] = fill
        return wall

    def view(self, camera: Camera) -> Canvas:
        (width, height), lens = camera.size, camera.intrinsics
        x = (np.arange(width, dtype=np.float32)[None] - lens.cx) / lens.fx
        y = (np.arange(height, dtype=np.float32)[:, None] - lens.cy) / lens.fy
        rays = [a * x + b * y + c for a, b, c in camera.turn.tolist()]
        origin = camera.position.tolist()
        # A ray's z in the camera frame is 1, so the distance along it is the depth.
        with np.errstate(divide="ignore"):
            reach = [
                np.maximum((high - start) / ray, (low - start) / ray)
                for ray, start, low, high in zip(rays, origin, self.low, self.high)
            ]
        depth = np.minimum(np.minimum(reach[0], reach[1]), reach[2])
        across, down, along = (
            (start + depth * ray - low) * ((TEXELS - 1) / (high - low))
            for ray, start, low, high in zip(rays, origin, self.low, self.high)
        )
        on_side, on_level = reach[0] == depth, reach[1] == depth
        surface = np.where(on_side, rays[0] > 0, np.where(on_level, 2 + (rays[1] > 0), 5))
        u = np.where(on_side, along, across)
        v = np.where(on_level, along, down) + TEXELS * surface.astype(np.float32)
        return Canvas(cv2.remap(self.atlas, u, v, cv2.INTER_LINEAR), depth, lens)
