"""The interactor's interactions as events, from a detector that is far slower than the camera."""

from __future__ import annotations

import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Callable, Iterator, Sequence

import numpy as np

from mmhri.runtime.events import InteractionEvent
from mmhri.runtime.frames import Frame
from mmhri.runtime.interactions.detector import THRESHOLD, Interaction, paired_iou
from mmhri.runtime.people.crops import upper_body_box
from mmhri.runtime.people.joints import TORSO
from mmhri.runtime.poses import Pose

PERIOD = 0.4  # the fewest seconds between two looks
LOOKS = 2  # in a row, to start or to end
STILL_GOING = 0.6 * THRESHOLD


def interactors_own(interactions: Sequence[Interaction], pose: Pose) -> list[Interaction]:
    """Keep the interactions of the human whose box holds the pose's torso and fits it best."""
    if pose.keypoints is None or pose.box is None or not interactions:
        return []
    boxes = np.array([each.human for each in interactions])
    torso = pose.keypoints[TORSO, :2].clip(pose.box[:2], pose.box[2:])  # the part in the frame
    slack = 0.05 * (boxes[:, None, 2:] - boxes[:, None, :2])
    inside = (torso >= boxes[:, None, :2] - slack) & (torso <= boxes[:, None, 2:] + slack)
    upper = np.minimum(boxes, (np.inf, np.inf, np.inf, upper_body_box(torso)[3]))  # less the legs
    fit = (inside.all(2).mean(1) > 0.8) * paired_iou(upper, pose.box)
    same = paired_iou(boxes, boxes[fit.argmax()]) > 0.7
    return [each for each, kept in zip(interactions, same) if kept and fit.max() > 0.25]


def object_position(box: np.ndarray, frame: Frame) -> np.ndarray | None:
    """Give the 3D point at a box's centre, at the depth of the nearer part of its middle."""
    if frame.depth is None or frame.intrinsics is None:
        return None
    centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 4
    (left, top), (right, bottom) = (centre - half).astype(int), (centre + half).astype(int) + 1
    patch = frame.depth[top:bottom, left:right]
    measured = patch[(patch > 0) & np.isfinite(patch)]
    if not len(measured):
        return None
    return frame.intrinsics.back_project(centre, np.array(np.percentile(measured, 30)))


@dataclass
class _Ongoing:
    latest: Interaction
    position: np.ndarray | None
    started: bool = False
    streak: int = 0  # looks in a row that speak for a change


def _yield_to_gestures() -> None:
    if sys.platform == "linux":  # where a thread has a priority of its own
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)


class InteractionWatcher:
    """Looks at a frame now and then, and debounces what it finds.

    Args:
        detect: A BGR picture and a threshold to the interactions in it.
    """

    def __init__(
        self, detect: Callable[[np.ndarray, float], list[Interaction]], mirrored: bool = False
    ) -> None:
        self.detect, self.sign = detect, (-1 if mirrored else 1, 1, 1)
        self.worker = ThreadPoolExecutor(1, initializer=_yield_to_gestures)
        self.reset(live=True)

    def reset(self, live: bool) -> None:
        self.live, self.person, self.looked_at = live, 0, -np.inf
        self.now: tuple[int, float] = 0, 0.0
        self.pending: Future | None = None
        self.ongoing: dict[tuple, _Ongoing] = {}

    def update(self, index: int, frame: Frame, pose: Pose | None) -> list[InteractionEvent]:
        self.now, events = (index, frame.time), []
        if pose is not None and pose.person != self.person:
            events += self.finish()
            self.person = pose.person
        if self.pending is None and abs(frame.time - self.looked_at) >= PERIOD:
            # The caller may reuse its buffers while the worker reads them.
            depth = None if frame.depth is None else frame.depth.copy()
            kept = Frame(frame.color.copy(), frame.time, depth, frame.intrinsics)
            self.looked_at, self.pending = frame.time, self.worker.submit(self._look, kept, pose)
        if self.pending is not None and (self.pending.done() or not self.live):
            seen, self.pending = self.pending.result(), None
            events += self._debounce(seen)
        return events

    def finish(self) -> list[InteractionEvent]:
        ended = [self._event("end", each) for each in self.ongoing.values() if each.started]
        self.ongoing, self.pending = {}, None
        return ended

    def _look(self, frame: Frame, pose: Pose | None) -> dict[tuple, _Ongoing]:
        found = [] if pose is None else interactors_own(self.detect(frame.color, STILL_GOING), pose)
        return {
            (each.verb, each.role, each.object_label): _Ongoing(
                each, None if each.object is None else object_position(each.object, frame)
            )
            for each in sorted(found, key=lambda each: each.score)
        }

    def _debounce(self, seen: dict[tuple, _Ongoing]) -> Iterator[InteractionEvent]:
        for key, state in {**seen, **self.ongoing}.items():
            if key in seen:
                state.latest, state.position = seen[key].latest, seen[key].position
            rising = key in seen and state.latest.score >= THRESHOLD
            state.streak = state.streak + 1 if (key not in seen if state.started else rising) else 0
            if state.streak >= LOOKS:
                state.started, state.streak = not state.started, 0
                yield self._event("start" if state.started else "end", state)
            self.ongoing[key] = state
            if not (state.started or state.streak):
                del self.ongoing[key]

    def _event(self, change: str, state: _Ongoing) -> InteractionEvent:
        seen, position = state.latest, state.position
        return InteractionEvent(
            *self.now,
            f"interaction_{change}",
            seen.verb,
            seen.score,
            self.person,
            seen.role,
            seen.object_label,
            None if seen.object is None else seen.object.astype(float).round(1).tolist(),
            None if position is None else (position * self.sign).round(3).tolist(),
        )
