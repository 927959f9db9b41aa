"""Smoothing that removes jitter without blunting a fast hand."""

from __future__ import annotations

import math

import numpy as np


class OneEuroFilter:
    """A low-pass filter whose cut-off rises with speed (Casiez, Roussel and Vogel, 2012).

    Args:
        cutoff: Hertz, at rest.
        gain: Hertz added for each unit a second of speed.
    """

    SPEED_CUTOFF = 3.0

    def __init__(self, cutoff: float, gain: float) -> None:
        self.cutoff, self.gain = cutoff, gain
        self.time, self.value, self.velocity = -math.inf, np.zeros(0), np.zeros(0)

    def update(self, time: float, points: np.ndarray, unit: float = 1.0) -> np.ndarray:
        """Take (N, axes) points; speed is measured in ``unit`` a second."""
        step, self.time = time - self.time, time
        if not 0 < step < 1:
            self.value, self.velocity = points, np.zeros_like(points)
            return points
        change, turn = points - self.value, 2 * math.pi * step
        self.velocity += (change / step - self.velocity) / (1 + 1 / (turn * self.SPEED_CUTOFF))
        speed = np.sqrt((self.velocity**2).sum(-1, keepdims=True)) / unit
        self.value = self.value + change / (1 + 1 / (turn * (self.cutoff + self.gain * speed)))
        return self.value
