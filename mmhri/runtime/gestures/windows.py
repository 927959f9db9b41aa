"""Sliding windows over a stream of skeletons."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Windowing:
    """Every ``stride`` ticks, the last ``length`` ticks are scored.

    The ``stride`` scores that end ``lookahead`` ticks before the window's end are kept. A stream
    is taken to have held its first pose before it began. A causal network also gives ``backlog``
    earlier scores, so that a slow camera's frame, which brings several ticks, needs one pass.
    """

    length: int
    stride: int = 1
    lookahead: int = 0
    backlog: int = 0

    @property
    def kept(self) -> slice:
        return slice(-self.lookahead - self.stride - self.backlog, -self.lookahead or None)

    def scored_at(self, ticks: np.ndarray) -> np.ndarray:
        """Give the newest tick that has been seen when each tick's score becomes known."""
        return ((ticks + self.lookahead) // self.stride + 1) * self.stride - 1

    def cover(self, stream: np.ndarray) -> np.ndarray:
        """Give (N, length, ...) windows whose kept scores start ``lookahead`` before the stream."""
        last = int(self.scored_at(np.array(len(stream) - 1)))
        ends = np.arange(self.stride - 1, last + 1, self.stride)
        return stream[(ends[:, None] + np.arange(1 - self.length, 1)).clip(0, len(stream) - 1)]


class SlidingWindow:
    """The same windows, made as ticks arrive."""

    def __init__(self, windowing: Windowing) -> None:
        self.windowing = windowing
        self.window = np.zeros((1, windowing.length, 10, 4), np.float32)
        self.seen = 0

    def update(self, skeleton: np.ndarray) -> np.ndarray | None:
        """Take a (10, 4) tick, and give a (1, length, 10, 4) window if one is due."""
        self.window[0, :-1] = self.window[0, 1:] if self.seen else skeleton
        self.window[0, -1] = skeleton
        self.seen += 1
        return None if self.seen % self.windowing.stride else self.window
