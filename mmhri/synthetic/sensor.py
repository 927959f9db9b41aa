"""What a stereo depth camera makes of a scene's true depth."""

from __future__ import annotations

import cv2
import numpy as np

from mmhri.synthetic.arm_paths import Rng


def measure(depth: np.ndarray, rng: Rng, severity: float = 1.0) -> np.ndarray:
    """Add error that grows with the square of the distance, shadows beside edges, and holes."""
    height, width = depth.shape

    def blotches(cell: int) -> np.ndarray:
        coarse = rng.standard_normal((height // cell + 2, width // cell + 2), np.float32)
        return cv2.resize(coarse, (width, height))

    measured = depth + 0.004 * severity * depth**2 * blotches(max(width // 64, 2))
    shadow = max(round(severity * width / 160), 1)
    measured[:, :-shadow][depth[:, :-shadow] - depth[:, shadow:] > 0.4] = 0
    measured[blotches(max(width // 32, 2)) * severity > 2.2] = 0
    return np.maximum(measured, 0)
