"""Skeletons at any frame rate, put on the recogniser's steady clock."""

from __future__ import annotations

import math

import numpy as np

RATE = 30.0  # ticks a second
EARLY = 0.1  # a frame this many ticks early still serves its tick, since clocks jitter


class Resampler:
    """Interpolates between frames as they come. The clock starts at the first frame."""

    def __init__(self) -> None:
        self.start = self.position = 0.0
        self.last: np.ndarray | None = None
        self.next_tick = 0

    def update(self, time: float, skeleton: np.ndarray) -> list[np.ndarray]:
        """Take a (10, 4) skeleton that is later than the last, and give one for each new tick."""
        if self.last is None:
            self.start, self.last, self.position = time, skeleton, -1.0
        position = (time - self.start) * RATE
        ticks = range(self.next_tick, math.floor(position + EARLY) + 1)
        shares = [min((tick - self.position) / (position - self.position), 1.0) for tick in ticks]
        # A joint that is missing on either side has no position to move from.
        known = (self.last[:, 3:] > 0) & (skeleton[:, 3:] > 0)
        origin = np.where(known, self.last, skeleton)
        self.last, self.position, self.next_tick = skeleton, position, self.next_tick + len(ticks)
        return [origin + share * (skeleton - origin) for share in shares]


def resample(times: np.ndarray, skeletons: np.ndarray) -> np.ndarray:
    """Resample a whole (T, 10, 4) stream as ``Resampler`` would, skipping times that repeat."""
    later = times > np.maximum.accumulate(np.concatenate([[-np.inf], times[:-1]]))
    positions, skeletons = (times[later] - times[0]) * RATE, skeletons[later]
    ticks = np.arange(math.floor(positions[-1] + EARLY) + 1)
    after = np.searchsorted(positions + EARLY, ticks)
    before = np.maximum(after - 1, 0)
    steps = np.maximum(positions[after] - positions[before], 1e-9)
    shares = np.minimum((ticks - positions[before]) / steps, 1)[:, None, None]
    end, known = skeletons[after], (skeletons[before, :, 3:] > 0) & (skeletons[after, :, 3:] > 0)
    origin = np.where(known, skeletons[before], end)
    return (origin + shares * (end - origin)).astype(np.float32)
