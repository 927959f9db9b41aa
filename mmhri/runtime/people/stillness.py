"""Telling that nothing has moved, so that a network need not run again."""

from __future__ import annotations

from typing import Iterable

import cv2
import numpy as np

from mmhri.runtime.people.crops import DARK, Square, warp

MOVED = 22.0  # the change in a cell's level, out of 255, that counts as motion


class Snapshot:
    """A coarse copy of one square of a frame, with ``cells`` along its side."""

    def __init__(self, color: np.ndarray, square: Square, cells: int) -> None:
        self.square, self.cells = square, cells
        self.matrix = square.matrix(2 * cells)
        self.levels = self._sampled(color)

    def _sampled(self, color: np.ndarray) -> np.ndarray:
        """Each cell averages four samples, which tames the sensor's noise."""
        samples = warp(color, self.matrix, 2 * self.cells)
        return cv2.resize(samples, (self.cells, self.cells), interpolation=cv2.INTER_AREA)

    def differs_from(self, color: np.ndarray, except_in: Iterable[Square] = ()) -> bool:
        """Say whether anything has moved in a later frame, outside of some squares."""
        change = cv2.absdiff(self._sampled(color), self.levels)
        scale = self.cells / self.square.side
        for square in except_in:
            x = (square.x - self.square.x) * scale + self.cells / 2
            y = (square.y - self.square.y) * scale + self.cells / 2
            half = square.side * scale / 2
            left, right = max(round(x - half), 0), max(round(x + half), 0)
            change[max(round(y - half), 0) :, left:right] = 0  # and below, where the legs are
        light = min(cv2.mean(self.levels)[1] / DARK, 1.0)  # in the dark, every change is small
        return bool(change.max() > MOVED * light)
