"""The default pose model's two stages on one picture, over any engine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.frames import Frame
from mmhri.runtime.people.crops import Square, brightened, warp
from mmhri.runtime.people.joints import MIRROR, NECK, body_size
from mmhri.runtime.people.precisions import Network

MOST_PEOPLE = 32
SAME_NECK = 0.35  # body sizes, within which two cells of the finder mean one person
NECK_PRECISION = 4.0  # pixels of the finder's input


class Sighting(NamedTuple):
    """One stage's answer about one person.

    Attributes:
        keypoints: (10, 3) x and y in the frame's pixels, and a score. The finder's are rough, and
            their scores are 0.
        score: The probability that this is a person.
        facing: The probability that they face the camera.
    """

    keypoints: np.ndarray
    score: float
    facing: float


@dataclass(frozen=True)
class StageSettings:
    """What a pose bundle says about its stages.

    Attributes:
        scene_size, pose_size: The sides of the two inputs.
        min_score: The finder reports nobody with a lower score.
        min_confidence: A newcomer is a person when the two stages' joint probability is this.
        sure_score: With this score from the finder, a bystander needs no pose to count.
        min_presence: Somebody who is followed is lost when the pose stage's score falls below this.
    """

    scene_size: int
    pose_size: int
    min_score: float
    min_confidence: float
    sure_score: float
    min_presence: float


class Stages(Protocol):
    """What the tracker asks of a pose model."""

    @property
    def settings(self) -> StageSettings: ...

    def find_people(self, frame: Frame) -> list[Sighting]:
        """Give everybody in view, the surest first."""

    def pose_in(self, frame: Frame, square: Square) -> Sighting:
        """Give the person in the middle of a square. A low score says that there is none."""


@dataclass
class PeopleStages:
    """The finder and the pose network, with the geometry around them.

    Attributes:
        finder: A (1, S, S, 3) uint8 BGR scene to (1, cells, 2) probabilities, of a neck in the
            cell and of facing, and (1, cells, 10, 2) joints in the scene's pixels.
        pose: A crop of the same form to (1, 10, 3) keypoints in its pixels, and (1, 2)
            probabilities, of a person and of facing.
    """

    finder: Network
    pose: Network
    settings: StageSettings

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, backend: str = "auto", threads: int | None = None
    ) -> PeopleStages:
        finder = Network.from_bundle(bundle, "people", backend, threads)
        pose = Network.from_bundle(bundle, "pose", backend, threads)
        return cls(finder, pose, StageSettings(**bundle.settings["people"]))

    def find_people(self, frame: Frame) -> list[Sighting]:
        view, size = Square.around_image(frame.color), self.settings.scene_size
        scene = brightened(warp(frame.color, view.matrix(size), size))
        [scores], [xy] = self.finder.engine(frame.still)(scene[None])
        cells = np.flatnonzero(scores[:, 0] >= self.settings.min_score)
        cells = cells[np.argsort(-scores[cells, 0])]
        found: list[Sighting] = []
        while len(cells) and len(found) < MOST_PEOPLE:
            # The surest cell speaks for a person, together with those that agree on the neck.
            surest = cells[0]
            reach = max(SAME_NECK * body_size(xy[surest]), NECK_PRECISION)
            agreeing = np.hypot(*(xy[cells, NECK] - xy[surest, NECK]).T) < reach
            agreeing[0] = True  # even if its neck is NaN
            voters, cells = cells[agreeing], cells[~agreeing]
            weights = scores[voters, 0] ** 2 / (scores[voters, 0] ** 2).sum()
            keypoints = np.zeros((10, 3))
            keypoints[:, :2] = view.to_image(np.tensordot(weights, xy[voters], 1), size)
            facing = float(weights @ scores[voters, 1])
            found.append(Sighting(keypoints, float(scores[surest, 0]), facing))
        return found

    def pose_in(self, frame: Frame, square: Square) -> Sighting:
        """A photograph is also read in its mirror image, where the network errs differently."""
        engine, size = self.pose.engine(frame.still), self.settings.pose_size
        crop = brightened(warp(frame.color, square.matrix(size), size))
        [keypoints], [scores] = engine(crop[None])
        keypoints = keypoints.astype(np.float64)
        if frame.still:
            [mirrored], [mirrored_scores] = engine(cv2.flip(crop, 1)[None])
            keypoints = _merged(keypoints, mirrored[MIRROR] * (-1, 1, 1) + (size - 1, 0, 0))
            scores = (scores + mirrored_scores) / 2
        keypoints[:, :2] = square.to_image(keypoints[:, :2], size)
        return Sighting(keypoints, *scores.tolist())


def _merged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Average two (10, 3) answers where they are near each other, and else take the surer."""
    near = np.hypot(*(first - second)[:, :2].T) < 0.25 * body_size(first[:, :2])
    surer = np.where(first[:, 2:] >= second[:, 2:], first, second)
    return np.where(near[:, None], (first + second) / 2, surer)
