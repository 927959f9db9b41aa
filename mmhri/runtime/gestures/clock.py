"""Skeletons at any frame rate, put on the recogniser's steady clock."""

from __future__ import annotations

import math

import numpy as np

RATE = 30.0  # ticks a second
EARLY = 0.1  # a frame this many ticks early still serves its tick, since clocks jitter


def _blend(earlier: np.ndarray, later: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """Move rows a share of the way. A row that is missing on either side has no way to move."""
    known = (earlier[..., -1:] > 0) & (later[..., -1:] > 0)
    return later + (share - 1) * known * (later - earlier)


class Resampler:
    """Interpolates between frames as they come. The clock starts at the first frame.

    A frame has a row for each joint or hand, whose last number is 0 if the row is missing.
    """

    def __init__(self) -> None:
        self.start = 0.0
        self.last: np.ndarray | None = None
        self.last_position = -1.0  # in ticks
        self.next_tick = 0

    def update(self, time: float, frame: np.ndarray) -> list[np.ndarray]:
        """Take a frame that is later than the last, and give one for each new tick."""
        if self.last is None:
            self.start, self.last = time, frame
        position = (time - self.start) * RATE
        ticks = []
        while self.next_tick <= position + EARLY:
            share = (self.next_tick - self.last_position) / (position - self.last_position)
            ticks.append(frame if share >= 1 else _blend(self.last, frame, share))
            self.next_tick += 1
        self.last, self.last_position = frame, position
        return ticks


def resample(times: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Resample a (T, rows, columns) stream as ``Resampler`` would, skipping repeated times."""
    latest_before = np.maximum.accumulate(np.concatenate([[-np.inf], times[:-1]]))
    advances = times > latest_before
    positions, frames = (times[advances] - times[0]) * RATE, frames[advances]
    ticks = np.arange(math.floor(positions[-1] + EARLY) + 1)
    after = np.searchsorted(positions + EARLY, ticks)
    before = np.maximum(after - 1, 0)
    steps = np.maximum(positions[after] - positions[before], 1e-9)
    shares = np.minimum((ticks - positions[before]) / steps, 1).astype(np.float32)
    return _blend(frames[before], frames[after], shares[:, None, None]).astype(np.float32)
