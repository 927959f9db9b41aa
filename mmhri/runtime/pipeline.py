"""The whole live path: a frame in, people and events out."""

from __future__ import annotations

import threading
from dataclasses import replace
from time import monotonic
from typing import Any, Iterator

from mmhri.runtime.engines import check_backend
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.events import Event, GestureEvent
from mmhri.runtime.files import PathLike, blamed_on
from mmhri.runtime.frames import Frame, SkeletonFrame
from mmhri.runtime.gestures.hand_features import hands_of, mirrored_hands
from mmhri.runtime.gestures.holding import HeldGestures
from mmhri.runtime.gestures.listening import Heard, Listener, Speaker
from mmhri.runtime.gestures.model import GestureModel
from mmhri.runtime.gestures.skeletons import cleaned, mirrored_skeletons
from mmhri.runtime.interactions.watcher import InteractionWatcher
from mmhri.runtime.people.conversions import (
    SECONDS,
    mirrored_pose,
    pose_of,
    rounded,
    rounded_person,
    rounded_pose,
    skeleton_of,
)
from mmhri.runtime.people.presence import Presence
from mmhri.runtime.people.tracking import Tracker
from mmhri.runtime.poses import Pose
from mmhri.runtime.results import AnyFrame, LoggedFrame, Result
from mmhri.runtime.settings import OPTIONAL_EVENTS, Settings
from mmhri.runtime.sources import Source
from mmhri.runtime.sources.health import FROZEN, LOST, OK, CameraHealth
from mmhri.runtime.stream_checks import StreamChecks

IDLE_SECONDS = 0.1  # how often to ask whether a silent camera is lost
START_UP_SECONDS = 4.0  # what a camera gets on top of ``lost_after`` for its first frame


class Pipeline:
    """Follows the people in one stream of frames and reports the interactor's gestures.

    Args:
        gestures: The name of a shipped model, or a bundle's path.
        pose: The same, for the pose model.
        backend: ``auto``, ``onnxruntime``, ``openvino``, ``tensorrt`` or ``cuda``.
        mirrored: The frames are mirror images. Left and right are then still the person's own.
        threads: CPU threads for the pose networks; by default one in INT8, and otherwise two.
        hoi: ``default`` or a bundle. With one, the interactor's interactions are events too.
        detr: A folder with DETR's weights, so that ``hoi="default"`` needs no download.
        settings: Any of ``Settings``. ``configure`` changes them later.
    """

    def __init__(
        self,
        gestures: PathLike = "default",
        pose: PathLike = "default",
        backend: str = "auto",
        mirrored: bool = False,
        threads: int | None = None,
        hoi: PathLike | None = None,
        detr: PathLike | None = None,
        **settings: Any,
    ) -> None:
        check_backend(backend)
        with blamed_on(gestures, "a gestures bundle"):
            self.model = GestureModel.from_bundle(Bundle.load(gestures, "gestures"), backend)
        self.settings = Settings.for_gestures(self.model.classes).changed(settings)
        with blamed_on(pose, "a pose bundle"):
            self.tracker = Tracker.from_bundle(Bundle.load(pose, "pose"), backend, threads)
        self.listener = Listener(self.model, self.tracker.settings)
        self.watcher: InteractionWatcher | None = None
        if hoi is not None:
            self.watcher = InteractionWatcher.open(hoi, backend, mirrored, detr)
        self.mirrored = mirrored
        self._configuring = threading.Lock()
        self._in_force: Settings | None = None
        self.reset()

    def configure(self, **settings: Any) -> None:
        """Change the named ``Settings`` from the next frame on. Any thread may call this.

        If one value is refused, none is changed.
        """
        with self._configuring:
            self.settings = self.settings.changed(settings)

    def reset(self, live: bool = True) -> None:
        """Start a new stream: frames count from 0 and people from 1. The settings stay.

        Args:
            live: Never wait for the interaction model. Otherwise wait, so that results repeat.
        """
        if self.watcher is not None:
            self.watcher.reset(live)
        self.tracker.reset()
        self.listener.reset()
        self.checks, self.health = StreamChecks(), CameraHealth()
        self.presence, self.held = Presence(), HeldGestures()
        self.frames = 0
        self.latest = Result(frame=0, time=0.0, pose=None)
        self._updated_at = monotonic()

    def run(self, source: Source) -> Iterator[tuple[AnyFrame | None, Result]]:
        """Start a new stream, and give each of a source's frames with its result.

        When a live camera is lost, one result says so, and has None for its frame.
        """
        self.reset(source.live)
        for frame in source.frames(idle=IDLE_SECONDS):
            result = self.idle() if frame is None else self.update(frame)
            if result is not None:
                yield frame, result

    def update(self, frame: AnyFrame) -> Result:
        """Take the stream's next frame."""
        self._apply_settings()
        if isinstance(frame, LoggedFrame):
            return self._replay(frame)
        self.checks.check_frame(frame)
        seen = self._look(frame) if isinstance(frame, Frame) else self._given(frame)
        result = self._listen(seen)
        if self.watcher is not None and isinstance(frame, Frame):
            result.events.extend(self.watcher.update(result.frame, frame, result.pose))
        self.frames += 1
        self._updated_at = monotonic()
        return result

    def idle(self) -> Result | None:
        """Call this now and then while no frame comes. One call gives the result "lost"."""
        silence, patience = monotonic() - self._updated_at, self.settings.lost_after
        if patience is None or self.latest.camera == LOST:
            return None
        if silence < patience + (0 if self.frames else START_UP_SECONDS):
            return None
        self.health = CameraHealth()
        time = self.latest.time + silence
        nothing = Result(self.latest.frame, time, None, camera=LOST, mirrored=self.mirrored)
        result = self._listen(nothing)
        if self.watcher is not None:
            result.events.extend(self.watcher.finish())
        return result

    def finish(self) -> list[Event]:
        """End the gestures and interactions that are still going on when a stream ends."""
        events: list[Event] = [*self.held.interrupt(self.latest.frame, self.latest.time)]
        if self.watcher is not None:
            events += self.watcher.finish()
        return self._asked_for(events)

    def _apply_settings(self) -> None:
        settings = self.settings
        if settings is not self._in_force:
            self.model.enable(settings.only)
            self.model.set_sensitivity(settings.sensitivity)
            self.tracker.settings.lock = settings.lock
            self.tracker.settings.max_distance = settings.max_distance
            self.tracker.settings.require_facing = settings.require_facing
            self._in_force = settings

    # A frame of any kind first becomes a result that has people and no events.

    def _look(self, frame: Frame) -> Result:
        pose = self.tracker.update(frame)
        self.checks.check_pose(frame, pose)
        if pose is not None:
            pose = rounded_pose(mirrored_pose(pose) if self.mirrored else pose)
        people = pose.people if pose else list(map(rounded_person, self.tracker.people))
        camera = self.health.update(frame, bool(people), self.settings.frozen_after)
        height, width = frame.color.shape[:2]
        return Result(
            self.frames,
            frame.time,
            pose,
            people=people,
            camera=camera,
            size=(width, height),
            mirrored=self.mirrored,
            repeated=self.health.repeated,
        )

    def _given(self, frame: SkeletonFrame) -> Result:
        skeleton = replace(frame, keypoints=cleaned(frame.keypoints))
        pose = pose_of(skeleton.keypoints)
        self.checks.check_pose(frame, pose)
        if pose is not None and self.mirrored:
            pose = mirrored_pose(pose)
        return Result(self.frames, frame.time, pose, mirrored=self.mirrored, skeleton=skeleton)

    def _replay(self, logged: LoggedFrame) -> Result:
        unfinished = []
        if logged.first:
            unfinished = self.finish()
            self.reset(live=False)
        seen = logged.result
        if not logged.states_mirroring:
            seen = replace(seen, mirrored=self.mirrored)
        result = self._listen(seen)
        self.frames += seen.camera != LOST
        return replace(result, events=unfinished + result.events)

    # The events then follow from that result alone, which is why a pose log can be replayed.

    def _listen(self, seen: Result) -> Result:
        time = rounded(seen.time, SECONDS)
        events = self._changes(seen, time)
        if seen.camera != OK:
            events += self.held.interrupt(seen.frame, time)
        if seen.camera not in (OK, FROZEN):
            self.listener.reset()  # what is held when sight returns is a new gesture
        pose, scores = seen.pose, self.latest.scores
        if pose is None or not seen.repeated:
            heard = self.listener.update(time, *_speakers(seen))
            pose = self._given_the_floor(pose, heard, seen.time)
            scores = dict(zip(self.model.classes, heard.scores.tolist()))
            person = None if pose is None else pose.person
            fired = [
                GestureEvent(seen.frame, seen.time, "gesture", person=who, **vars(gesture))
                for who, gesture in heard.fired
                if who == person
            ]
            events += self.held.update(seen.frame, time, person, fired, heard.ended)
        self.latest = replace(seen, pose=pose, events=self._asked_for(events), scores=scores)
        return self.latest

    def _changes(self, seen: Result, time: float) -> list[Event]:
        """Give the changes in the camera's state and in who is there."""
        events = []
        if seen.camera != self.latest.camera:
            events.append(Event(seen.frame, seen.time, "health", seen.camera, 1.0, None))
        in_view = [each.person for each in seen.people]
        if seen.pose is not None and not in_view:  # a skeleton file, or a log of release 0.2
            in_view = [seen.pose.person]
        for change, person in self.presence.update(time, in_view, blind=seen.camera != OK):
            events.append(Event(seen.frame, seen.time, "presence", change, 1.0, person))
        return events

    def _given_the_floor(self, pose: Pose | None, heard: Heard, time: float) -> Pose | None:
        """Whoever makes a gesture is the interactor, from this very frame."""
        if pose is None or heard.floor is None:
            return pose
        self.tracker.give_floor(heard.floor, time)
        if pose.challenger is None or heard.floor != pose.challenger.person:
            return pose
        return replace(pose.challenger, challenger=replace(pose, challenger=None))

    def _asked_for(self, events: list[Event]) -> list[Event]:
        report = self.settings.report
        return [each for each in events if each.type in report or each.type not in OPTIONAL_EVENTS]


def _speakers(seen: Result) -> tuple[Speaker | None, Speaker | None]:
    """Give the interactor and the challenger as their recognisers take them."""

    def speaker(pose: Pose | None) -> Speaker | None:
        if pose is None:
            return None
        if seen.skeleton is not None:
            skeleton, hands = seen.skeleton.keypoints, seen.skeleton.hands
        else:
            pictured = mirrored_pose(pose) if seen.mirrored else pose
            skeleton, hands = skeleton_of(pictured), hands_of(pictured)
        if seen.mirrored:
            skeleton = mirrored_skeletons(skeleton)
            hands = None if hands is None else mirrored_hands(hands)
        return Speaker(pose, skeleton, hands)

    return speaker(seen.pose), speaker(seen.pose and seen.pose.challenger)
