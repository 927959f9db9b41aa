"""The whole live path: a frame in, the interactor and their gestures out."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from mmhri.runtime.engines import available_cores, check_backend
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.events import Event
from mmhri.runtime.files import PathLike, blamed_on
from mmhri.runtime.frames import Frame, SkeletonFrame
from mmhri.runtime.gestures.recognizer import GestureRecognizer
from mmhri.runtime.gestures.skeletons import cleaned, has_torso
from mmhri.runtime.interactions.detector import InteractionDetector
from mmhri.runtime.interactions.watcher import InteractionWatcher
from mmhri.runtime.people.joints import MIRROR
from mmhri.runtime.people.papnet import PoseStages
from mmhri.runtime.people.tracking import Tracker
from mmhri.runtime.poses import Pose


@dataclass(frozen=True)
class Result:
    """What one frame gave. ``pose`` is None when nobody is there; ``scores`` has every gesture."""

    frame: int
    time: float
    pose: Pose | None
    events: list[Event]
    scores: dict[str, float]


class Pipeline:
    """Follows the interactor in one stream of frames and reports their gestures.

    Args:
        gestures: The name of a shipped model, or a bundle's path.
        pose: The same, for the pose model.
        backend: ``auto``, ``onnxruntime``, ``openvino``, ``tensorrt`` or ``torch``.
        mirrored: The frames are mirror images. Left and right are then still the person's own.
        threads: CPU threads for the pose networks; by default one in INT8, and otherwise two.
        hoi: An interaction bundle. With one, the interactor's interactions are events too.
    """

    def __init__(
        self,
        gestures: PathLike = "default",
        pose: PathLike = "default",
        backend: str = "auto",
        mirrored: bool = False,
        threads: int | None = None,
        hoi: PathLike | None = None,
    ) -> None:
        check_backend(backend)
        with blamed_on(gestures, "a gestures bundle"):
            bundle = Bundle.load(gestures, "gestures")
            self.recognizer = GestureRecognizer.from_bundle(bundle, backend)
        with blamed_on(pose, "a pose bundle"):
            bundle = Bundle.load(pose, "pose")
            self.tracker = Tracker(PoseStages.from_bundle(bundle, backend, threads))
        self.watcher: InteractionWatcher | None = None
        if hoi is not None:
            with blamed_on(hoi, "a hoi bundle"):
                spare = max(available_cores() - 1, 1)
                detector = InteractionDetector(Bundle.load(hoi, "hoi"), backend, spare)
                self.watcher = InteractionWatcher(detector, mirrored)
        self.mirrored = mirrored
        self.reset()

    def reset(self, live: bool = True) -> None:
        """Start a new stream: frames count from 0 and people from 1.

        Args:
            live: Never wait for the interaction model. Otherwise wait, so that results repeat.
        """
        if self.watcher is not None:
            self.watcher.reset(live)
        self.tracker.reset()
        self.recognizer.reset()
        self.frames = self.person = 0

    def update(self, frame: Frame | SkeletonFrame) -> Result:
        result = self._gestures(frame)
        if self.watcher is not None and isinstance(frame, Frame):
            result.events.extend(self.watcher.update(result.frame, frame, result.pose))
        return result

    def finish(self) -> list[Event]:
        """End the interactions that are still going on when a stream ends."""
        return [] if self.watcher is None else list(self.watcher.finish())

    def _gestures(self, frame: Frame | SkeletonFrame) -> Result:
        index, self.frames = self.frames, self.frames + 1
        if isinstance(frame, SkeletonFrame):
            skeleton = cleaned(frame.keypoints)
            pose = _given_pose(skeleton)
        else:
            pose = self.tracker.update(frame)
            skeleton = skeleton_of(pose)
        if pose is None:
            return Result(index, frame.time, None, [], dict.fromkeys(self.recognizer.classes, 0.0))
        if self.mirrored:
            pose, skeleton = _unmirrored(pose), skeleton[MIRROR] * (-1, 1, 1, 1)
        if pose.person != self.person:
            self.person = pose.person
            self.recognizer.reset()
        events = [
            Event(index, frame.time, "gesture", gesture.label, gesture.score, pose.person)
            for gesture in self.recognizer.update(frame.time, skeleton)
        ]
        scores = dict(zip(self.recognizer.classes, self.recognizer.scores.tolist()))
        return Result(index, frame.time, pose, events, scores)


def skeleton_of(pose: Pose | None) -> np.ndarray:
    """Give a pose as a ``SkeletonFrame``'s (10, 4) keypoints."""
    skeleton = np.zeros((10, 4), np.float32)
    if pose is not None:
        skeleton[:, 3] = 1
        if pose.keypoints is not None:
            skeleton[:, :2], skeleton[:, 3] = pose.keypoints[:, :2], pose.keypoints[:, 2] + 1e-6
        if pose.keypoints_3d is not None:
            skeleton[:, :3] = pose.keypoints_3d
    return skeleton


def _given_pose(skeleton: np.ndarray) -> Pose | None:
    if not has_torso(skeleton):
        return None
    known = skeleton[:, 3:] > 0
    xyz = np.where(known, skeleton[:, :3], skeleton[known[:, 0], :3].mean(0))
    if xyz[:, 2].any():
        return Pose(1, None, xyz, None)
    return Pose(1, np.column_stack([xyz[:, :2], skeleton[:, 3]]), None, None)


def _unmirrored(pose: Pose) -> Pose:
    """Swap left and right. Pixels stay the source's; metres become the real camera's."""
    return replace(
        pose,
        keypoints=None if pose.keypoints is None else pose.keypoints[MIRROR],
        keypoints_3d=None if pose.keypoints_3d is None else pose.keypoints_3d[MIRROR] * (-1, 1, 1),
    )
