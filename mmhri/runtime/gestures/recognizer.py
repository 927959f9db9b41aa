"""One person's joints and hands in, gestures out."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.gestures import details
from mmhri.runtime.gestures.clock import Resampler
from mmhri.runtime.gestures.hand_features import NO_HANDS
from mmhri.runtime.gestures.model import GestureModel
from mmhri.runtime.gestures.skeletons import cleaned, has_torso
from mmhri.runtime.gestures.triggers import new_trigger

LONGEST_GAP = 1.0  # seconds without a skeleton, after which the past says nothing
LONGEST_MOTION = 3.0  # seconds before an event in which its start is looked for
# A network that names the arm sees it at work about ten ticks before it can name the gesture. So
# while all of its outputs are this low, this many ticks can wait to share one pass.
IDLE_BELOW, IDLE_PATIENCE = 0.02, 8


@dataclass(frozen=True)
class Gesture:
    """A gesture that has fired.

    Attributes:
        hand: ``left``, ``right`` or ``both``.
        start: The time at which the motion began.
        direction: For ``point``, a unit vector in the camera frame. Its z is 0 without depth.
        origin: For ``point``, the wrist in metres. None without depth.
    """

    label: str
    score: float
    hand: str
    start: float
    direction: list[float] | None = None
    origin: list[float] | None = None


class GestureRecognizer:
    """Puts one person's frames on a steady clock, scores each tick, and triggers on the scores.

    It is cheap to make, so each person who is listened to gets their own, on a shared ``model``.

    Attributes:
        scores: The newest score of each class.
        held: The gestures that have fired and not ended, by their class's index.
        ended: The gestures that came to an end in the last ``update``.
    """

    def __init__(self, model: GestureModel) -> None:
        self.model, self.classes = model, model.classes
        self.reset()

    @classmethod
    def from_bundle(cls, bundle: Bundle, backend: str = "auto") -> GestureRecognizer:
        return cls(GestureModel.from_bundle(bundle, backend))

    def reset(self) -> None:
        """Forget everything, as for a new person."""
        self.trigger = new_trigger(self.model.settings, self.model.thresholds)
        self.held: dict[int, Gesture] = {}
        self.ended: list[Gesture] = []
        self._forget_motion()

    def _forget_motion(self) -> None:
        """Start a new stream. The trigger stays, so that a held pose does not fire again."""
        self.skeleton_clock, self.hand_clock = Resampler(), Resampler()
        self.scorer = self.model.scorer()
        self.past: deque[details.Sighting] = deque()
        self.scores = np.zeros(len(self.classes), np.float32)
        self.time: float | None = None
        self.has_depth = self.idle = False

    def update(
        self, time: float, skeleton: np.ndarray, hands: np.ndarray | None = None
    ) -> list[Gesture]:
        """Take the next frame, and give the gestures that fire.

        Args:
            skeleton: (10, 4) joints, as in ``SkeletonFrame``.
            hands: What ``hand_features.hands_of`` gives. None if neither hand is seen.
        """
        self.ended = []
        skeleton = cleaned(skeleton)
        if time == self.time or not has_torso(skeleton):
            return []
        hands = NO_HANDS if hands is None else hands
        self._remember(time, skeleton)
        ticks = self.skeleton_clock.update(time, skeleton), self.hand_clock.update(time, hands)
        scored = self.scorer.update(*ticks, IDLE_PATIENCE if self.idle else self.trigger.patience)
        if not scored:
            return []
        self.scores = np.array(scored[-1][: len(self.classes)], np.float32)
        fired = [self._trigger_on(outputs, hands) for outputs in scored]
        names_arms = len(scored[-1]) > len(self.classes)
        self.idle = names_arms and not self.trigger.spent and max(scored[-1]) < IDLE_BELOW
        return [gesture for gesture in fired if gesture is not None]

    def finish(self) -> list[Gesture]:
        """End the gestures that are still held, when the person or the stream is gone."""
        held, self.held = self.held, {}
        return list(held.values())

    def _remember(self, time: float, skeleton: np.ndarray) -> None:
        has_depth = bool(skeleton[:, 2].any())
        if self.time is not None:
            follows_on = 0 < time - self.time <= LONGEST_GAP and has_depth == self.has_depth
            if not follows_on:
                self._forget_motion()
        self.time, self.has_depth = time, has_depth
        self.past.append(details.Sighting(time, skeleton))
        while self.past[0].time < time - LONGEST_MOTION:
            self.past.popleft()

    def _trigger_on(self, outputs: list[float], hands: np.ndarray) -> Gesture | None:
        """Take one tick's class scores, followed by the arms' if the network has those."""
        count = len(self.classes)
        index = self.trigger.update(outputs[:count])
        for over in self.held.keys() - self.trigger.spent:
            self.ended.append(self.held.pop(over))
        if index is None or self.classes[index] not in self.model.enabled:
            return None
        label = self.classes[index]
        hand = details.hand_of(label, outputs[count:] or details.arm_activity(self.past))
        start = details.motion_start(self.past, hand)
        ray = details.pointing_ray(self.past, hands, hand) if label == "point" else ()
        self.held[index] = Gesture(label, outputs[index], hand, start, *ray)
        return self.held[index]
