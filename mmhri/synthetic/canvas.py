"""A colour and depth buffer, on which rounded limbs are drawn in perspective."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mmhri.runtime.frames import Intrinsics

LIGHT = np.array([-0.35, -0.55, 0.76], np.float32)  # image right, down, and toward the camera


@dataclass
class Canvas:
    """(H, W, 3) uint8 BGR and (H, W) float32 metres, as one camera sees them."""

    color: np.ndarray
    depth: np.ndarray
    intrinsics: Intrinsics

    def capsule(
        self, start: np.ndarray, end: np.ndarray, radii: tuple[float, float], color: np.ndarray
    ) -> None:
        """Draw a shaded, tapered capsule between two camera-frame points, behind what is nearer."""
        (z1, z2), (thick1, thick2) = (float(start[2]), float(end[2])), radii
        if min(z1, z2) < 0.2:
            return
        (x1, y1), (x2, y2) = self.intrinsics.project(np.stack([start, end])).tolist()
        r1, r2 = thick1 * self.intrinsics.fx / z1, thick2 * self.intrinsics.fx / z2
        height, width = self.depth.shape
        left, right = max(int(min(x1 - r1, x2 - r2)), 0), min(int(max(x1 + r1, x2 + r2)) + 2, width)
        top, low = max(int(min(y1 - r1, y2 - r2)), 0), min(int(max(y1 + r1, y2 + r2)) + 2, height)
        if left >= right or top >= low:
            return
        x = np.arange(left, right, dtype=np.float32)[None] - x1
        y = np.arange(top, low, dtype=np.float32)[:, None] - y1
        dx, dy = x2 - x1, y2 - y1
        along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-6)).clip(0, 1)
        radius = r1 + along * (r2 - r1)
        nx, ny = (x - along * dx) / radius, (y - along * dy) / radius
        bulge = 1 - nx * nx - ny * ny
        nz = np.sqrt(np.maximum(bulge, 0))
        z = z1 + along * (z2 - z1) - nz * (thick1 + along * (thick2 - thick1))
        window = np.s_[top:low, left:right]
        shown = (bulge > 0) & (z < self.depth[window])
        shade = 0.55 + 0.5 * np.maximum(nx * LIGHT[0] + ny * LIGHT[1] + nz * LIGHT[2], 0)
        self.depth[window][shown] = z[shown]
        self.color[window][shown] = np.minimum(shade[shown][:, None] * color, 255)
