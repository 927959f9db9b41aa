"""PAPNet's two stages on one picture, over any engine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, NamedTuple

import cv2
import numpy as np

from mmhri.runtime.bundle import Bundle
from mmhri.runtime.crops import Square, upper_body_box, warp, warp_rgbd
from mmhri.runtime.engines import load_network
from mmhri.runtime.joints import HEAD, MIRROR, NECK, SEEN, SHOULDERS, body_size

Network = Callable[[np.ndarray], np.ndarray]

HOPELESS, SURE = 0.15, 0.8  # a first answer below or above these needs no second look
SECOND_LOOKS = (1.3, 1.2, 1.5, 1.1, 1.3)  # each further crop's widening
AGREED = 0.15  # body sizes


class Proposal(NamedTuple):
    """A rough box around the interactor's upper body, and the attention map's peak."""

    box: np.ndarray
    peak: float = 1.0


def largest_component(attention: np.ndarray) -> np.ndarray:
    """Give the box of a map's largest bright region, as cell edges.

    The map is cut at half its peak. That is the paper's 0.5 when the stage is sure, and it still
    proposes somebody when the stage hesitates between two people.
    """
    bright = (attention >= attention.max() / 2).astype(np.uint8)
    stats = cv2.connectedComponentsWithStats(bright, connectivity=4)[2][1:]
    x, y, width, height, _ = stats[stats[:, cv2.CC_STAT_AREA].argmax()]
    return np.array([x, y, x + width, y + height], np.float64)


def presence(keypoints: np.ndarray) -> float:
    """Say how surely (10, 3) keypoints are a person: the mean of the best three torso scores."""
    return sum(sorted(keypoints[[HEAD, NECK, *SHOULDERS], 2].tolist())[1:]) / 3


def vote(answers: np.ndarray) -> np.ndarray:
    """Merge (N, 10, 3) answers: each joint goes to the cluster of answers with the most support."""
    xy, spread = answers[..., :2], 0.25 * body_size(answers[-1, :, :2])
    distances = ((xy[:, None] - xy) ** 2).sum(-1)  # (centre, answer, joint)
    support = (answers[..., 2] ** 2 + 1e-9) * np.exp(-distances / (2 * spread**2))
    weights = support[support.sum(1).argmax(0), :, np.arange(xy.shape[1])].T[..., None]
    return (answers * weights).sum(0) / weights.sum(0)


@dataclass
class PoseStages:
    """The pre-attention and pose networks, with the geometry between them.

    Attributes:
        pre_attention: (1, S, S, 4) uint8 from ``warp_rgbd`` to a (1, S/4, S/4) map in 0 to 1.
        pose: A (1, S, S, 3) uint8 BGR crop to (1, 10, 3): x and y in its pixels, and a score.
        min_confidence: Somebody is found when the map's peak times their presence reaches this.
            Each stage alone is fooled by animals and clutter more often than both together.
    """

    pre_attention: Network
    pose: Network
    attention_size: int
    pose_size: int
    min_confidence: float

    @classmethod
    def from_bundle(cls, bundle: Bundle, backend: str = "auto", threads: int = 1) -> PoseStages:
        return cls(
            load_network(bundle.graphs["pre_attention"], backend, threads),
            load_network(bundle.graphs["pose"], backend, threads),
            bundle.settings["attention_size"],
            bundle.settings["pose_size"],
            bundle.settings["min_confidence"],
        )

    def attention_map(self, color: np.ndarray, depth: np.ndarray | None) -> np.ndarray:
        """Give the map over ``Square.around_image(color)``."""
        matrix = Square.around_image(color).matrix(self.attention_size)
        return self.pre_attention(warp_rgbd(color, depth, matrix, self.attention_size)[None])[0]

    def attend(self, color: np.ndarray, depth: np.ndarray | None) -> Proposal | None:
        attention = self.attention_map(color, depth)
        peak = float(attention.max())
        if not peak >= self.min_confidence:
            return None
        corners = largest_component(attention).reshape(2, 2) - 0.5
        return Proposal(Square.around_image(color).to_image(corners, len(attention)).ravel(), peak)

    def joints_in(self, color: np.ndarray, square: Square, mirrored: bool = False) -> np.ndarray:
        """Give (10, 3) keypoints, x, y and score, for the person in the middle of a square.

        With ``mirrored`` the network sees the crop's mirror image, and so errs differently.
        """
        crop = warp(color, square.matrix(self.pose_size), self.pose_size)
        keypoints = self.pose((cv2.flip(crop, 1) if mirrored else crop)[None])[0].astype(np.float64)
        if mirrored:
            keypoints = keypoints[MIRROR] * (-1, 1, 1) + (self.pose_size - 1, 0, 0)
        keypoints[:, :2] = square.to_image(keypoints[:, :2], self.pose_size)
        return keypoints

    def joints_near(
        self, color: np.ndarray, proposal: Proposal, careful: bool = True
    ) -> np.ndarray | None:
        """Give the keypoints of the person in a rough box, or None if nobody is in it.

        With ``careful``, a doubtful answer is checked on further crops, and they vote.
        """
        keypoints = self.joints_in(color, Square.around_box(proposal.box))
        answers = [keypoints]
        for widening in SECOND_LOOKS if careful else ():
            xy, scores = keypoints[:, :2], keypoints[:, 2]
            in_view = ((xy >= 0) & (xy < color.shape[1::-1])).all(1)
            if presence(keypoints) < HOPELESS or scores[in_view].min(initial=1) >= SURE:
                break
            seen = xy[scores >= min(SEEN, np.sort(scores)[-4])]
            square = Square.around_box(upper_body_box(seen), widening)
            answers.append(self.joints_in(color, square, mirrored=len(answers) % 2 == 1))
            keypoints = vote(np.array(answers))
            change = np.abs(answers[-1] - answers[-2])[in_view, :2].max(initial=0)
            if change < AGREED * body_size(xy):
                break
        return keypoints if proposal.peak * presence(keypoints) >= self.min_confidence else None

    def find(
        self, color: np.ndarray, depth: np.ndarray | None = None, careful: bool = True
    ) -> np.ndarray | None:
        """Give the interactor's keypoints from a whole picture, or None."""
        proposal = self.attend(color, depth)
        return None if proposal is None else self.joints_near(color, proposal, careful)
