"""What the pipeline reports about the people in a frame."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

FACING = 0.5  # from this probability on, somebody faces the camera


@dataclass(frozen=True)
class Hand:
    """One of a person's hands.

    Attributes:
        shape: The name of its shape, or None for a shape that has no name.
        score: The probability of that shape.
        box: [x1, y1, x2, y2] in the frame's pixels.
        features: What the gesture recogniser is told about it.
    """

    shape: str | None
    score: float
    box: np.ndarray
    features: np.ndarray | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Person:
    """Somebody in view.

    Attributes:
        person: An id, from 1, that lasts while this person stays.
        box: [x1, y1, x2, y2] around the upper body, within the frame.
        facing: The probability that they face the camera.
        distance: Metres to their torso. None without depth.
    """

    person: int
    box: np.ndarray
    facing: float
    distance: float | None


@dataclass(frozen=True)
class Pose:
    """One person's joints in one frame.

    Attributes:
        person: An id, from 1, that lasts while this person stays.
        keypoints: (10, 3) x and y in the frame's pixels, and a score. None for a skeleton file.
        keypoints_3d: (10, 3) metres in the camera frame. None without depth.
        box: [x1, y1, x2, y2] around the upper body, within the frame. None for a skeleton file.
        facing: The probability that they face the camera. None for a skeleton file.
        people: Everybody in view, this person included.
        hands: ``left`` and ``right``. A hand is None if it is not seen or was not looked at.
        challenger: A bystander who has raised a hand, and is being listened to as well.
    """

    person: int
    keypoints: np.ndarray | None
    keypoints_3d: np.ndarray | None
    box: np.ndarray | None
    facing: float | None = None
    people: list[Person] = field(default_factory=list)
    hands: dict[str, Hand | None] = field(default_factory=lambda: dict(left=None, right=None))
    challenger: Pose | None = None
