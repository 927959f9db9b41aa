"""The hand stage: finding each hand from its arm, and reading its shape."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Dict, Mapping, NamedTuple, Optional

import cv2
import numpy as np

from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.hands_features import FEATURES, SHAPES, mirror_features
from mmhri.runtime.people.precisions import Network
from mmhri.runtime.poses import Hand

__all__ = ["FEATURES", "SHAPES", "SIDES", "HandReader", "Hands", "mirror_features"]

Hands = Dict[str, Optional[Hand]]

GRAPH = "hands"  # its name in a pose bundle, and the key of its settings
SIDES = ("left", "right")

# Lengths in bodies, a body being the distance from the neck to the hips.
HAND_LENGTH = 0.4
HAND_PAST_WRIST = 0.2  # to the hand's centre
FOREARM_LENGTH = 0.45
SEARCH_SIDE = 1.05  # of the crop in which a hand is first looked for
REACH = 0.7  # a hand is no farther than this from where its arm puts it
RAISED_BELOW_NECK = 0.72  # a wrist above this line is raised; a hanging one is at about 1
HELD_OUT_FROM_SHOULDER = 0.6  # a wrist this far to the side is held out
KEEP_LOOKING = 0.1  # widens both limits for a hand that was seen in the last frame

CLOSE_WIDENING = 1.5  # a crop about a known hand is this many times its box
SAME_HAND = 0.35  # two boxes whose centres are nearer than this share of their size
STILL_LOOKS = 2  # further crops in a photograph, each centred on the last answer


class Arm(NamedTuple):
    """One arm's (x, y, score) joints, with the neck and the body's size in pixels."""

    neck: np.ndarray
    shoulder: np.ndarray
    elbow: np.ndarray
    wrist: np.ndarray
    body: float

    @classmethod
    def of(cls, keypoints: np.ndarray, side: str) -> Arm:
        index = SIDES.index(side)
        chain = [joints.NECK, joints.SHOULDERS[index], joints.ELBOWS[index], joints.WRISTS[index]]
        neck, shoulder, elbow, wrist = keypoints[chain]
        return cls(neck, shoulder, elbow, wrist, joints.body_size(keypoints[:, :2]))

    def is_shown(self, margin: float = 0.0) -> bool:
        """Say whether the hand is raised or held out."""
        below_neck = (self.wrist[1] - self.neck[1]) / self.body
        to_the_side = abs(self.wrist[0] - self.shoulder[0]) / self.body
        raised = below_neck < RAISED_BELOW_NECK + margin
        return bool(raised or to_the_side > HELD_OUT_FROM_SHOULDER - margin)

    def search_square(self) -> Square:
        """Frame the hand. A forearm that points at the camera looks short, and so does its hand."""
        forearm = self.wrist[:2] - self.elbow[:2]
        heading = forearm / max(math.hypot(*forearm), FOREARM_LENGTH * self.body)
        x, y = (self.wrist[:2] + HAND_PAST_WRIST * self.body * heading).tolist()
        return Square(x, y, SEARCH_SIDE * self.body)

    def close_square(self, box: np.ndarray) -> Square:
        """Frame a hand's box, but no less than a whole hand of this body.

        Otherwise a box that misses the thumb would give a crop that cuts it off for good.
        """
        x, y, length = Square.around_box(box, 1.0)
        return Square(x, y, CLOSE_WIDENING * max(length, HAND_LENGTH * self.body))

    def distance_to(self, box: np.ndarray) -> float:
        """Give the bodies between a box's centre and where this arm puts its hand."""
        expected, actual = self.search_square(), Square.around_box(box)
        return math.hypot(expected.x - actual.x, expected.y - actual.y) / self.body


class Sighting(NamedTuple):
    """The answer on one crop: the probability of a hand, its box in the frame, and its features."""

    presence: float
    box: np.ndarray
    features: np.ndarray


def cut_crop(color: np.ndarray, square: Square, size: int) -> np.ndarray:
    """Cut a crop. A large square is averaged down, since sampling it would lose thin fingers."""
    factor = min(max(round(square.side / size), 1), 4)
    large = size * factor
    crop = cv2.warpAffine(color, square.matrix(large), (large, large), flags=cv2.INTER_LINEAR)
    return crop if factor == 1 else cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA)


@dataclass
class HandReader:
    """Reads one person's hands in one frame. It keeps no state.

    Attributes:
        network: A (1, size, size, 3) uint8 BGR crop to the (1) probability that it has a hand,
            that hand's (1, 4) box in the crop's pixels, and its (1, len(FEATURES)) features.
        min_presence: With a lower probability of a hand, it is not seen.
        min_score: With a lower probability, a shape is not named.
        min_pixels: A hand whose box is smaller is not seen.
    """

    network: Network
    size: int
    min_presence: float = 0.5
    min_score: float = 0.5
    min_pixels: float = 12.0

    @classmethod
    def from_bundle(cls, bundle: Bundle, backend: str = "auto") -> HandReader | None:
        """Load a pose bundle's hand stage, if it has one. Video runs in INT8 where that pays."""
        if GRAPH not in bundle.graphs:
            return None
        return cls(Network.from_bundle(bundle, GRAPH, backend, threads=1), **bundle.settings[GRAPH])

    def read(
        self,
        color: np.ndarray,
        keypoints: np.ndarray,
        still: bool = False,
        previous: Mapping[str, Hand | None] | None = None,
    ) -> Hands:
        """Give the ``left`` and ``right`` hand, each None if it is not seen or not looked at.

        Args:
            keypoints: (10, 3) x and y in the frame's pixels, and a score.
            still: Read both hands, with care. Otherwise only one that is raised or held out.
            previous: This person's hands in the last frame.
        """
        arms = {side: Arm.of(keypoints, side) for side in SIDES}
        hands: Hands = dict.fromkeys(SIDES)
        for side, arm in arms.items():
            if still:
                sighting = self._study(color, arm)
            else:
                sighting = self._follow(color, arm, previous[side] if previous else None)
            if sighting is not None and self._is_seen(sighting, arm):
                hands[side] = self._named(sighting)
        return _without_duplicate(hands, arms)

    def look(self, color: np.ndarray, square: Square, careful: bool = False) -> Sighting:
        """Run the network on a square. ``careful`` averages it with its mirror image."""
        network = self.network.engine(careful)
        crop = cut_crop(color, square, self.size)
        presence, box, features = (output[0] for output in network(crop[None]))
        if careful:
            mirrored = [output[0] for output in network(cv2.flip(crop, 1)[None])]
            x1, y1, x2, y2 = mirrored[1]
            presence = (presence + mirrored[0]) / 2
            box = (box + np.array([self.size - 1 - x2, y1, self.size - 1 - x1, y2])) / 2
            features = (features + mirror_features(mirrored[2])) / 2
        corners = square.to_image(box.reshape(2, 2), self.size)
        return Sighting(float(presence), corners.ravel(), features)

    def _follow(self, color: np.ndarray, arm: Arm, last: Hand | None) -> Sighting | None:
        """Look once, in video: where the hand was, unless the arm has taken it away."""
        shown = arm.is_shown(0.0 if last is None else KEEP_LOOKING)
        square = arm.search_square()
        if not shown or not self._is_worth_a_look(color, square):
            return None
        if last is None:
            return self.look(color, square) if arm.wrist[2] >= joints.SEEN else None
        if arm.distance_to(last.box) < REACH / 2:
            square = arm.close_square(last.box)
        return self.look(color, square)

    def _study(self, color: np.ndarray, arm: Arm) -> Sighting | None:
        """Look several times, in a photograph."""
        square = arm.search_square()
        if not self._is_worth_a_look(color, square):
            return None
        sighting = self.look(color, square, careful=True)
        for _ in range(STILL_LOOKS):
            sighting = self.look(color, arm.close_square(sighting.box), careful=True)
        return sighting

    def _is_worth_a_look(self, color: np.ndarray, square: Square) -> bool:
        height, width = color.shape[:2]
        margin = square.side / 4
        in_view = -margin < square.x < width + margin and -margin < square.y < height + margin
        return in_view and square.side * HAND_LENGTH / SEARCH_SIDE >= self.min_pixels

    def _is_seen(self, sighting: Sighting, arm: Arm) -> bool:
        large_enough = (sighting.box[2:] - sighting.box[:2]).max() >= self.min_pixels
        on_the_arm = arm.distance_to(sighting.box) < REACH
        return bool(sighting.presence >= self.min_presence and large_enough and on_the_arm)

    def _named(self, sighting: Sighting) -> Hand:
        scores = sighting.features[: len(SHAPES)]
        best = int(scores.argmax())
        if scores[best] >= self.min_score:
            return Hand(SHAPES[best], float(scores[best]), sighting.box, sighting.features)
        return Hand(None, max(1 - float(scores.sum()), 0.0), sighting.box, sighting.features)


def _without_duplicate(hands: Hands, arms: Mapping[str, Arm]) -> Hands:
    """When both arms lead to one hand, give it to the nearer arm."""
    left, right = hands["left"], hands["right"]
    if left is None or right is None:
        return hands
    first, second = Square.around_box(left.box, 1.0), Square.around_box(right.box, 1.0)
    if math.hypot(first.x - second.x, first.y - second.y) > SAME_HAND * first.side:
        return hands
    left_is_nearer = arms["left"].distance_to(left.box) < arms["right"].distance_to(right.box)
    return dict(left=left, right=None) if left_is_nearer else dict(left=None, right=right)
