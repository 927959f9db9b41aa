"""PAPNet's stages on one picture, over any engine. They find one person only."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable, NamedTuple

import cv2
import numpy as np

from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.frames import Frame
from mmhri.runtime.people.crops import Square, upper_body_box, warp, warp_rgbd
from mmhri.runtime.people.joints import HEAD, NECK, SEEN, SHOULDERS, frontality
from mmhri.runtime.people.precisions import Network
from mmhri.runtime.people.stages import Sighting, StageSettings

Graph = Callable[[np.ndarray], np.ndarray]

MIN_VERIFIED = 0.1  # the least confidence that a verifier may raise
STILL_PRESENT = 2 / 3  # of the confidence that it takes to be found, so that nothing flickers


class Proposal(NamedTuple):
    """An attention map, and the square of the picture that it covers."""

    attention: np.ndarray
    view: Square

    @property
    def peak(self) -> float:
        return float(self.attention.max())

    def box(self) -> np.ndarray:
        """Give the box of the largest region above half of the peak.

        That is the paper's 0.5 when the stage is sure, and it still proposes somebody when the
        stage hesitates between two people.
        """
        bright = (self.attention >= self.peak / 2).astype(np.uint8)
        stats = cv2.connectedComponentsWithStats(bright, connectivity=4)[2][1:]
        x, y, width, height, _ = stats[stats[:, cv2.CC_STAT_AREA].argmax()]
        corners = np.array([[x, y], [x + width, y + height]]) - 0.5
        return self.view.to_image(corners, len(self.attention)).ravel()


def presence(keypoints: np.ndarray) -> float:
    """Say how surely (10, 3) keypoints are a person: the mean of the best three torso scores."""
    return sum(sorted(keypoints[[HEAD, NECK, *SHOULDERS], 2].tolist())[1:]) / 3


def seen_box(keypoints: np.ndarray) -> np.ndarray:
    """Give the box around the joints that are seen, or else around the best four."""
    scores = keypoints[:, 2]
    return upper_body_box(keypoints[scores >= min(SEEN, np.sort(scores)[-4]), :2])


@dataclass
class PoseStages:
    """The pre-attention and pose networks, with the geometry between them.

    Attributes:
        pre_attention: (1, S, S, 4) uint8 from ``warp_rgbd`` to a (1, S/4, S/4) map in 0 to 1.
        pose: A (1, S, S, 3) uint8 BGR crop to (1, 10, 3): x and y in its pixels, and a score.
        min_confidence: Somebody is found when the map's peak times their presence reaches this.
            Each stage alone is fooled by animals and clutter more often than both together.
        verifier: A pose crop to the (1) log odds that it shows a person, which correct that
            product. Bundles of format 2 may have one.
    """

    pre_attention: Graph
    pose: Graph
    attention_size: int
    pose_size: int
    min_confidence: float
    verifier: Graph | None = None

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, backend: str = "auto", threads: int | None = None
    ) -> PoseStages:
        def load(name: str) -> Graph:
            engine = Network.from_bundle(bundle, name, backend, threads).quick
            return lambda pixels: engine(pixels)[0]

        return cls(
            load("pre_attention"),
            load("pose"),
            bundle.settings["attention_size"],
            bundle.settings["pose_size"],
            bundle.settings["min_confidence"],
            load("verifier") if "verifier" in bundle.graphs else None,
        )

    @property
    def settings(self) -> StageSettings:
        """``find_people`` has already checked the one person that it gives."""
        least = STILL_PRESENT * self.min_confidence
        return StageSettings(self.attention_size, self.pose_size, 0.0, 0.0, 0.0, least)

    def attend(self, color: np.ndarray, depth: np.ndarray | None) -> Proposal:
        """Run pre-attention on the whole picture."""
        view = Square.around_image(color)
        scene = warp_rgbd(color, depth, view.matrix(self.attention_size), self.attention_size)
        return Proposal(self.pre_attention(scene[None])[0], view)

    def _crop(self, color: np.ndarray, square: Square) -> np.ndarray:
        return warp(color, square.matrix(self.pose_size), self.pose_size)[None]

    def joints_in(self, color: np.ndarray, square: Square) -> np.ndarray:
        """Give (10, 3) keypoints, x, y and score, for the person in the middle of a square."""
        keypoints = self.pose(self._crop(color, square))[0].astype(np.float64)
        keypoints[:, :2] = square.to_image(keypoints[:, :2], self.pose_size)
        return keypoints

    def joints_near(self, color: np.ndarray, box: np.ndarray) -> np.ndarray:
        """Give the keypoints of whoever is in a rough box."""
        return self.joints_in(color, Square.around_box(box))

    def find(self, color: np.ndarray, depth: np.ndarray | None = None) -> np.ndarray | None:
        """Give the interactor's keypoints, or None, from one pass of each stage."""
        proposal = self.attend(color, depth)
        least = self.min_confidence if self.verifier is None else MIN_VERIFIED
        if not proposal.peak >= least:
            return None
        keypoints = self.joints_near(color, proposal.box())
        confidence = min(proposal.peak * presence(keypoints), 0.99)
        if presence(keypoints) < self.min_confidence or confidence < least:
            return None
        if self.verifier is not None:
            crop = self._crop(color, Square.around_box(seen_box(keypoints)))
            odds = confidence / (1 - confidence) * math.exp(float(self.verifier(crop)[0]))
            confidence = odds / (1 + odds)
        return keypoints if confidence >= self.min_confidence else None

    def find_people(self, frame: Frame) -> list[Sighting]:
        keypoints = self.find(frame.color, frame.depth)
        return [] if keypoints is None else [_sighting(keypoints)]

    def pose_in(self, frame: Frame, square: Square) -> Sighting:
        return _sighting(self.joints_in(frame.color, square))


def _sighting(keypoints: np.ndarray) -> Sighting:
    """PAPNet has no output for facing, so the order of the shoulders stands in."""
    return Sighting(keypoints, presence(keypoints), frontality(keypoints[:, :2]))
