"""One person, from frame to frame."""

from __future__ import annotations

import math
from enum import Enum, auto

import numpy as np

from mmhri.runtime.frames import Frame
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import Square, upper_body_box
from mmhri.runtime.people.lifting import lift
from mmhri.runtime.people.matching import Candidate
from mmhri.runtime.people.smoothing import OneEuroFilter
from mmhri.runtime.people.stillness import Snapshot
from mmhri.runtime.poses import Hand, Person

# Seconds over which each is averaged.
FACING_MEMORY = PRESENCE_MEMORY = 0.2
VELOCITY_MEMORY = 0.4
COLOR_MEMORY = 1.0
DISTANCE_MEMORY = 1.0  # the last distance stands for this long in a hole of the depth image

LONGEST_COAST = 2.0  # seconds for which somebody unseen is taken to walk on
SPINE = 0.5  # metres
FOCAL_LENGTH = 0.75  # of the frame's longer side: a webcam's, for when there are no intrinsics


class State(Enum):
    """A track goes from TENTATIVE to VISIBLE, between that and HIDDEN, and at last to GONE."""

    TENTATIVE = auto()  # the finder has proposed somebody, and the pose stage has yet to agree
    VISIBLE = auto()
    HIDDEN = auto()  # missing, but keeping their id
    GONE = auto()


def _share(elapsed: float, memory: float) -> float:
    """Give a new value's weight in a running average."""
    return 1 - math.exp(-abs(elapsed) / memory)


class Track:
    """What is known about one person. Points on their own are complex numbers, x + iy.

    Attributes:
        person: Their id, from when they are first VISIBLE.
        score, presence: The finder's best score for them, and the pose stage's average one.
        keypoints: (10, 3), the pose stage's if ``is_posed``, and otherwise the finder's.
        size: As ``joints.body_size``.
        velocity: The neck's, in pixels a second.
        square: Where their next pose crop lies.
        snapshot: Their last pose crop, if the crop has settled on them.
    """

    def __init__(self, candidate: Candidate) -> None:
        time = candidate.frame.time
        self.state, self.person = State.TENTATIVE, 0
        self.score, self.facing = candidate.sighting.score, candidate.sighting.facing
        self.presence = 1.0
        self.keypoints, self.colors = candidate.sighting.keypoints, candidate.colors
        self.neck, self.size, self.velocity = candidate.neck, candidate.size, 0j
        self.square = Square.around_torso(candidate.xy)
        self.snapshot: Snapshot | None = None
        self.distance = candidate.distance
        self.seen_at = self.measured_at = self.colors_at = time
        self.posed_at, self.is_posed = -math.inf, False
        self.hands: dict[str, Hand | None] = dict(left=None, right=None)
        self.hand_snapshots: list[Snapshot] = []
        self.pixel_filter = OneEuroFilter(cutoff=1.5, gain=8.0)
        self.depth_filter = OneEuroFilter(cutoff=1.5, gain=6.0)

    @property
    def confidence(self) -> float:
        return self.score * self.presence

    def neck_at(self, time: float) -> complex:
        return self.neck + self.velocity * min(max(time - self.seen_at, 0), LONGEST_COAST)

    def square_at(self, time: float) -> Square:
        walked = self.neck_at(time) - self.neck
        return Square(self.square.x + walked.real, self.square.y + walked.imag, self.square.side)

    def is_near(self, other: Track, time: float) -> bool:
        """Say whether two torsos may be about to overlap."""
        return abs(self.neck_at(time) - other.neck_at(time)) < 0.6 * (self.size + other.size)

    def take_rough(self, candidate: Candidate) -> None:
        """Move to where the finder sees them."""
        self.snapshot, self.is_posed = None, False
        self._move(candidate, candidate.sighting.keypoints)

    def take_pose(self, candidate: Candidate) -> None:
        """Move to where the pose stage sees them."""
        time, keypoints = candidate.frame.time, candidate.sighting.keypoints.copy()
        if self.posed_at == -math.inf:
            self.facing = (self.facing + candidate.sighting.facing) / 2
        share = _share(time - self.posed_at, PRESENCE_MEMORY)
        self.presence += share * (candidate.sighting.score - self.presence)
        keypoints[:, :2] = self.pixel_filter.update(time, candidate.xy, self.size)
        self.posed_at, self.is_posed = time, True
        self._move(candidate, keypoints)

    def _move(self, candidate: Candidate, keypoints: np.ndarray) -> None:
        time = candidate.frame.time
        elapsed = time - self.seen_at
        if elapsed > 0:
            velocity = (candidate.neck - self.neck) / elapsed
            self.velocity += _share(elapsed, VELOCITY_MEMORY) * (velocity - self.velocity)
        self.facing += _share(elapsed, FACING_MEMORY) * (candidate.sighting.facing - self.facing)
        x, y, side = Square.around_torso(candidate.xy)
        self.square = Square(x, y, (side + self.square.side) / 2)
        self.keypoints, self.neck, self.size = keypoints, candidate.neck, candidate.size
        self.seen_at = time
        if candidate.distance is not None:
            self.distance, self.measured_at = candidate.distance, time
        elif abs(time - self.measured_at) > DISTANCE_MEMORY:
            self.distance = None

    def stay(self, time: float) -> None:
        """Note that they have not moved."""
        self.velocity *= 1 - _share(time - self.seen_at, VELOCITY_MEMORY / 4)
        self.seen_at = time

    def learn_colors(self, candidate: Candidate) -> None:
        time = candidate.frame.time
        share = _share(time - self.colors_at, COLOR_MEMORY)
        self.colors, self.colors_at = self.colors + share * (candidate.colors - self.colors), time

    def rough_distance(self, frame: Frame) -> float:
        """Give metres: as measured, or else as an adult of this size would stand."""
        if self.distance is not None:
            return self.distance
        lens = frame.intrinsics
        return SPINE / self.size * (lens.fy if lens else FOCAL_LENGTH * max(frame.color.shape))

    def hand_height(self) -> float:
        """Give the body sizes above the neck of the higher hand, or -1 for a hand at rest."""
        heights = [-1.0]
        for elbow, wrist in zip(self.keypoints[joints.ELBOWS], self.keypoints[joints.WRISTS]):
            # A raised hand may be above the frame, and then the elbow shows it.
            if max(elbow[2], wrist[2]) >= joints.SEEN and wrist[1] < elbow[1] + 0.1 * self.size:
                heights.append((self.neck.imag - wrist[1]) / self.size)
        return max(heights)

    def lifted(self, frame: Frame) -> np.ndarray | None:
        """Give the joints in metres, if there is depth."""
        if frame.depth is None or frame.intrinsics is None or self.distance is None:
            return None
        xyz = lift(self.keypoints[:, :2], frame.depth, frame.intrinsics, self.distance)
        return xyz * (self.depth_filter.update(frame.time, xyz[:, 2:]) / xyz[:, 2:])

    def report(self, frame: Frame) -> Person:
        height, width = frame.color.shape[:2]
        walked = self.neck_at(frame.time) - self.neck
        box = upper_body_box(self.keypoints[:, :2]) + (walked.real, walked.imag) * 2
        box = np.minimum(np.maximum(box, 0), (width - 1, height - 1) * 2)
        return Person(self.person, box, self.facing, self.distance)
