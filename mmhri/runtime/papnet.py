"""PAPNet's two stages on one picture, over any engine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

import cv2
import numpy as np

from mmhri.runtime.bundle import Bundle
from mmhri.runtime.crops import Square, warp, warp_rgbd
from mmhri.runtime.engines import load_network
from mmhri.runtime.joints import HEAD, NECK, SEEN, SHOULDERS

Network = Callable[[np.ndarray], np.ndarray]

FAINTEST_PEAK = 0.2
PRESENT = 0.5
REFINEMENTS = 2


def largest_component(attention: np.ndarray) -> np.ndarray | None:
    """Give the box of a map's largest bright region, as cell edges, or None if the map is dark.

    The map is cut at half its peak. That is the paper's 0.5 when the stage is sure, and it still
    proposes somebody when the stage hesitates between two people.
    """
    peak = min(float(attention.max()), 1.0)
    if not peak >= FAINTEST_PEAK:
        return None
    bright = (attention > peak / 2).astype(np.uint8)
    stats = cv2.connectedComponentsWithStats(bright, connectivity=4)[2][1:]
    x, y, width, height, _ = stats[stats[:, cv2.CC_STAT_AREA].argmax()]
    return np.array([x, y, x + width, y + height], np.float64)


def presence(keypoints: np.ndarray) -> float:
    """Say how surely (10, 3) keypoints are a person: the mean of the best three torso scores."""
    return sum(sorted(keypoints[[HEAD, NECK, *SHOULDERS], 2].tolist())[1:]) / 3


@dataclass
class PoseStages:
    """The pre-attention and pose networks, with the geometry between them.

    Attributes:
        pre_attention: (1, S, S, 4) uint8 from ``warp_rgbd`` to a (1, S/4, S/4) map in 0 to 1.
        pose: A (1, S, S, 3) uint8 BGR crop to (1, 10, 3): x and y in its pixels, and a score.
    """

    pre_attention: Network
    pose: Network
    attention_size: int
    pose_size: int

    @classmethod
    def from_bundle(cls, bundle: Bundle, backend: str = "auto", threads: int = 1) -> PoseStages:
        return cls(
            load_network(bundle.graphs["pre_attention"], backend, threads),
            load_network(bundle.graphs["pose"], backend, threads),
            bundle.settings["attention_size"],
            bundle.settings["pose_size"],
        )

    def attention_map(self, color: np.ndarray, depth: np.ndarray | None) -> np.ndarray:
        """Give the map over ``Square.around_image(color)``."""
        matrix = Square.around_image(color).matrix(self.attention_size)
        return self.pre_attention(warp_rgbd(color, depth, matrix, self.attention_size)[None])[0]

    def attend(self, color: np.ndarray, depth: np.ndarray | None) -> np.ndarray | None:
        """Give the box around the interactor's upper body, or None."""
        attention = self.attention_map(color, depth)
        cells = largest_component(attention)
        if cells is None:
            return None
        corners = cells.reshape(2, 2) - 0.5
        return Square.around_image(color).to_image(corners, len(attention)).ravel()

    def joints_in(self, color: np.ndarray, square: Square) -> np.ndarray:
        """Give (10, 3) keypoints, x, y and score, for the person in the middle of a square."""
        crop = warp(color, square.matrix(self.pose_size), self.pose_size)
        keypoints = self.pose(crop[None])[0].astype(np.float64)
        keypoints[:, :2] = square.to_image(keypoints[:, :2], self.pose_size)
        return keypoints

    def joints_near(self, color: np.ndarray, box: np.ndarray) -> np.ndarray | None:
        """Give the keypoints of the person in a rough box, or None if nobody is in it."""
        keypoints = self.joints_in(color, Square.around_box(box))
        for _ in range(REFINEMENTS):
            if presence(keypoints) < SEEN / 2:
                break
            recentred = self.joints_in(color, Square.around_torso(keypoints[:, :2]))
            if recentred[:, 2].mean() <= keypoints[:, 2].mean():
                break
            keypoints = recentred
        return keypoints if presence(keypoints) >= PRESENT else None

    def find(self, color: np.ndarray, depth: np.ndarray | None = None) -> np.ndarray | None:
        """Give the interactor's keypoints from a whole picture, or None."""
        box = self.attend(color, depth)
        return None if box is None else self.joints_near(color, box)
