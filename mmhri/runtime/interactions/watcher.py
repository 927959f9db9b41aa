"""The interactor's interactions as events, from a detector that is far slower than the camera."""

from __future__ import annotations

import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Callable, NamedTuple

import numpy as np

from mmhri.runtime.engines import available_cores
from mmhri.runtime.events import InteractionEvent
from mmhri.runtime.files import PathLike
from mmhri.runtime.frames import Frame
from mmhri.runtime.interactions.default_model import detr_file
from mmhri.runtime.interactions.detector import (
    THRESHOLD,
    Interaction,
    InteractionDetector,
    load_detector,
)
from mmhri.runtime.interactions.interactor import (
    hand_on,
    interactors_own,
    interactors_view,
    object_position,
)
from mmhri.runtime.interactions.views import View
from mmhri.runtime.poses import Pose

PERIOD = 0.4  # the fewest seconds between two looks
LOOKS = 2  # in a row, to start or to end
STILL_GOING = 0.6 * THRESHOLD  # lower than the score that starts one, so that events do not flicker
LOWEST_PRIORITY = 19  # as a nice value


class Sighting(NamedTuple):
    """An interaction in one look, with its object's position in metres and the hand on it."""

    interaction: Interaction
    position: np.ndarray | None
    hand: str | None


@dataclass
class Candidate:
    """An interaction that has started, or that may be about to."""

    latest: Sighting
    started: bool = False
    streak: int = 0  # looks in a row that speak for a start or, once started, for an end


def _yield_to_gestures() -> None:
    """On Linux a thread has a priority of its own, which the threads that it starts inherit."""
    if sys.platform == "linux":
        with suppress(PermissionError):  # a sandbox may forbid it
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), LOWEST_PRIORITY)


class InteractionWatcher:
    """Looks around the interactor now and then, and debounces what it finds.

    Args:
        load: Makes the detector. It is called on the background thread, so that the engine's whole
            thread pool has that thread's low priority.
        mirrored: The frames are mirror images.
    """

    def __init__(self, load: Callable[[], InteractionDetector], mirrored: bool = False) -> None:
        self.to_real_camera = np.array([-1 if mirrored else 1, 1, 1])
        self.worker = ThreadPoolExecutor(1, "mmhri-hoi", initializer=_yield_to_gestures)
        self.detector = self.worker.submit(load).result()
        self.reset(live=True)

    @classmethod
    def open(
        cls,
        model: PathLike,
        backend: str = "auto",
        mirrored: bool = False,
        detr: PathLike | None = None,
    ) -> InteractionWatcher:
        """Watch with the default model or a bundle, leaving one core to the pose loop."""
        threads = max(available_cores() - 1, 1)
        if model == "default":
            detr_file(detr)  # any download happens here, where Ctrl-C can stop it
        return cls(partial(load_detector, model, backend, threads, detr), mirrored)

    def reset(self, live: bool) -> None:
        """Start a new stream. Unless it is live, each look is waited for."""
        self.live = live
        self.person = self.frame_index = self.looks = 0
        self.time, self.looked_at = 0.0, -np.inf
        self.pending: Future[dict[tuple, Sighting]] | None = None
        self.candidates: dict[tuple, Candidate] = {}

    def update(self, index: int, frame: Frame, pose: Pose | None) -> list[InteractionEvent]:
        self.frame_index, self.time = index, frame.time
        events = []
        if pose is not None and pose.person != self.person:
            events += self.finish()
            self.person = pose.person
        if self.pending is None and abs(frame.time - self.looked_at) >= PERIOD:
            self.looked_at = frame.time
            if pose is None or pose.keypoints is None or pose.box is None:
                return events + self._debounce({})
            self.pending = self._start_look(frame, pose.keypoints, pose.box)
        if self.pending is not None and (self.pending.done() or not self.live):
            finished, self.pending = self.pending, None
            events += self._debounce(finished.result())
        return events

    def finish(self) -> list[InteractionEvent]:
        """End what is going on, and drop a look that is under way."""
        ended = [self._event("end", each) for each in self.candidates.values() if each.started]
        if self.pending is not None:
            self.pending.cancel()
        self.candidates, self.pending = {}, None
        return ended

    def _start_look(self, frame: Frame, keypoints: np.ndarray, box: np.ndarray) -> Future:
        # Every other look is at a mirror image, so that two in a row seldom share a mistake.
        view = interactors_view(keypoints, frame.color.shape, mirrored=self.looks % 2 == 1)
        self.looks += 1
        # The caller may reuse its buffers while the worker reads them.
        depth = None if frame.depth is None else frame.depth.copy()
        kept = replace(frame, color=frame.color.copy(), depth=depth)
        return self.worker.submit(self._look, kept, view, keypoints.copy(), box.copy())

    def _look(
        self, frame: Frame, view: View, keypoints: np.ndarray, box: np.ndarray
    ) -> dict[tuple, Sighting]:
        """Give the best sighting of each verb, role and class of object."""
        found = self.detector.within(frame.color, view, STILL_GOING)
        sightings = {}
        for each in sorted(interactors_own(found, keypoints, box), key=lambda each: each.score):
            position = None if each.object is None else object_position(each.object, frame)
            key = each.verb, each.role, each.object_label
            sightings[key] = Sighting(each, position, hand_on(each, keypoints))
        return sightings

    def _debounce(self, sightings: dict[tuple, Sighting]) -> list[InteractionEvent]:
        for key, sighting in sightings.items():
            self.candidates.setdefault(key, Candidate(sighting)).latest = sighting
        events = []
        for key, candidate in list(self.candidates.items()):
            if candidate.started:
                changing = key not in sightings
            else:
                changing = key in sightings and sightings[key].interaction.score >= THRESHOLD
            candidate.streak = candidate.streak + 1 if changing else 0
            if candidate.streak >= LOOKS:
                candidate.started, candidate.streak = not candidate.started, 0
                events.append(self._event("start" if candidate.started else "end", candidate))
            if not candidate.started and not candidate.streak:
                del self.candidates[key]
        return events

    def _event(self, change: str, candidate: Candidate) -> InteractionEvent:
        seen, position, hand = candidate.latest
        if position is not None:
            position = (position * self.to_real_camera).round(3)
        return InteractionEvent(
            frame=self.frame_index,
            time=self.time,
            type=f"interaction_{change}",
            label=seen.verb,
            score=seen.score,
            person=self.person,
            role=seen.role,
            object_label=seen.object_label,
            object=None if seen.object is None else seen.object.astype(float).round(1).tolist(),
            object_3d=None if position is None else position.tolist(),
            hand=hand,
        )
