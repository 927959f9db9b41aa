"""Whose gestures count."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mmhri.runtime.gestures.model import GestureModel
from mmhri.runtime.gestures.recognizer import LONGEST_GAP, Gesture, GestureRecognizer
from mmhri.runtime.people import joints
from mmhri.runtime.people.settings import TrackerSettings
from mmhri.runtime.poses import FACING, Pose

CALLS = frozenset({"raise_left", "raise_right", "wave", "stop"})  # these win a bystander the floor
ARMS = dict(
    left=[joints.LEFT_ELBOW, joints.LEFT_WRIST], right=[joints.RIGHT_ELBOW, joints.RIGHT_WRIST]
)
SAME_WRIST = 0.25  # body sizes
REMEMBERED_FOR = 30.0  # seconds for which a former interactor's held pose cannot fire again


class Speaker(NamedTuple):
    """A pose, with the skeleton and hands that a recogniser takes. Sides are the person's own."""

    pose: Pose
    skeleton: np.ndarray
    hands: np.ndarray | None


@dataclass
class Heard:
    """What one frame gave. Each gesture comes after its person's id.

    Attributes:
        floor: The person who made a gesture, and so is the interactor from this frame on.
    """

    scores: np.ndarray
    fired: list[tuple[int, Gesture]] = field(default_factory=list)
    ended: list[tuple[int, Gesture]] = field(default_factory=list)
    floor: int | None = None


@dataclass
class _Ear:
    """One person's recogniser, and those of its held gestures that were reported."""

    recognizer: GestureRecognizer
    fed_at: float = -math.inf
    reported: list[Gesture] = field(default_factory=list)


def may_fire(pose: Pose, hand: str, require_facing: bool) -> bool:
    """Say whether somebody faces the camera, is upright, and shows the arm that made a gesture.

    An arm is seen if its elbow or its wrist is, since a raised hand may be above the frame.
    Joints from a skeleton file, which has no facing, are taken on trust.
    """
    if pose.facing is None or pose.keypoints is None:
        return True
    arms = ARMS.values() if hand == "both" else [ARMS[hand]]
    arms_seen = all(pose.keypoints[arm, 2].max() >= joints.SEEN for arm in arms)
    faces = pose.facing >= FACING or not require_facing
    return faces and arms_seen and joints.is_upright(pose.keypoints[:, :2])


def without_borrowed_arms(speaker: Speaker, other: Pose) -> Speaker:
    """Leave out an arm whose wrist is another person's, as a crop can hold both people."""
    if speaker.pose.keypoints is None or other.keypoints is None:
        return speaker
    wrists, others = speaker.pose.keypoints[joints.WRISTS], other.keypoints[joints.WRISTS]
    others = others[others[:, 2] >= joints.SEEN]
    gaps = np.linalg.norm(wrists[:, None, :2] - others[:, :2], axis=-1)  # (own arm, other's arm)
    is_own = (gaps > SAME_WRIST * joints.body_size(other.keypoints[:, :2])).all(1)
    skeleton = speaker.skeleton.copy()
    for arm in (joints.ELBOWS, joints.WRISTS):
        skeleton[arm] *= is_own[:, None]
    hands = None if speaker.hands is None else speaker.hands * is_own[:, None]
    return Speaker(speaker.pose, skeleton, hands)


class Listener:
    """Recognises the interactor's gestures, and a challenger's call for attention.

    It decides from poses alone, so a log of them gives the same events again.
    """

    def __init__(self, model: GestureModel, settings: TrackerSettings) -> None:
        self.model, self.settings = model, settings
        # With a model that has none of the usual calls, any of its gestures will do.
        self.calls = CALLS.intersection(model.classes) or frozenset(model.classes)
        self.ears: dict[int, _Ear] = {}

    def reset(self) -> None:
        self.ears = {}

    def update(
        self, time: float, interactor: Speaker | None, challenger: Speaker | None = None
    ) -> Heard:
        heard = Heard(np.zeros(len(self.model.classes), np.float32))
        if interactor is not None:
            self._hear(time, interactor, heard, is_challenger=False)
        if challenger is not None:
            if interactor is not None:
                challenger = without_borrowed_arms(challenger, interactor.pose)
            self._hear(time, challenger, heard, is_challenger=True)
        for person, ear in list(self.ears.items()):
            silence = abs(time - ear.fed_at)
            if silence > LONGEST_GAP:
                heard.ended += [(person, gesture) for gesture in ear.reported]
                ear.reported = []
            if silence > REMEMBERED_FOR:
                del self.ears[person]
        return heard

    def finish(self) -> list[tuple[int, Gesture]]:
        """End the gestures that are still held when a stream ends."""
        ears, self.ears = self.ears, {}
        return [(person, gesture) for person, ear in ears.items() for gesture in ear.reported]

    def _hear(self, time: float, speaker: Speaker, heard: Heard, is_challenger: bool) -> None:
        person = speaker.pose.person
        ear = self.ears.get(person)
        # The tracker makes somebody a challenger only for a hand that has gone up anew.
        if ear is None or (is_challenger and abs(time - ear.fed_at) > LONGEST_GAP):
            reported = [] if ear is None else ear.reported
            heard.ended += [(person, gesture) for gesture in reported]
            ear = self.ears[person] = _Ear(GestureRecognizer(self.model))
        ear.fed_at = time
        for gesture in ear.recognizer.update(time, speaker.skeleton, speaker.hands):
            counts = gesture.label in self.calls or not is_challenger
            if counts and may_fire(speaker.pose, gesture.hand, self.settings.require_facing):
                ear.reported.append(gesture)
                heard.fired.append((person, gesture))
                heard.floor = person
        for gesture in ear.recognizer.ended:
            if gesture in ear.reported:
                ear.reported.remove(gesture)
                heard.ended.append((person, gesture))
        if not is_challenger or heard.floor == person:
            heard.scores = ear.recognizer.scores
