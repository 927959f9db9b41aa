"""Footage as another camera would have filmed it.

The pose and hand models have trained on the few people whom the recogniser learns from, and read
them better than they read a stranger. Refilmed, those people give a stranger's errors.
"""

from __future__ import annotations

import cv2
import numpy as np

from mmhri.synthetic.arm_poses import Rng

LEVELS = np.arange(256)[:, None, None] / 255
MOST_NOISE = 22  # the deviation, in levels of 255


class OtherCamera:
    """One camera, drawn at random, through which a whole clip is passed.

    Args:
        scales: The least and the most of its resolution, as shares of the footage's own.
    """

    def __init__(self, rng: Rng, scales: tuple[float, float]) -> None:
        self.rng, self.mirrored = rng, rng.random() < 0.5
        self.scale, self.stretch = rng.uniform(*scales), rng.uniform(0.88, 1.12)
        is_grey = rng.random() < 0.2
        saturation = 0 if is_grey else rng.uniform(0.5, 1.3)
        self.mixing = saturation * np.eye(3) + (1 - saturation) / 3
        gain = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.05, 3) * (not is_grey))
        haze = rng.uniform(0, 0.25) * (rng.random() < 0.4)
        tones = (1 - haze) * gain * LEVELS ** np.exp(rng.normal(0, 0.25)) + haze / 2
        self.tones = (255 * tones).clip(0, 255).astype(np.uint8)
        self.noise = MOST_NOISE * rng.random() ** (0.5 if is_grey else 4)
        self.grain = np.zeros(0, np.int8)
        self.quality = int(rng.integers(25, 90))

    def __call__(self, color: np.ndarray) -> np.ndarray:
        across, down = self.scale * self.stretch, self.scale
        color = cv2.resize(color, None, fx=across, fy=down)
        color = cv2.LUT(cv2.transform(color, self.mixing), self.tones)
        _, packed = cv2.imencode(".jpg", color, [cv2.IMWRITE_JPEG_QUALITY, self.quality])
        color = self._noisy(np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR)))
        return cv2.flip(color, 1) if self.mirrored else color

    def _noisy(self, color: np.ndarray) -> np.ndarray:
        """Each frame takes another stretch of the same noise, which is slow to draw."""
        if len(self.grain) < 2 * color.size:
            draws = self.noise * self.rng.standard_normal(2 * color.size // 3, np.float32)
            self.grain = draws.round().astype(np.int8).repeat(3)
        start = 3 * self.rng.integers(color.size // 3)
        grain = self.grain[start : start + color.size].reshape(color.shape)
        return cv2.add(color, grain, dtype=cv2.CV_8U)
