"""Following one interactor from frame to frame."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from mmhri.runtime.frames import Frame
from mmhri.runtime.people import joints
from mmhri.runtime.people.crops import Square, upper_body_box
from mmhri.runtime.people.lifting import lift, torso_depth
from mmhri.runtime.people.papnet import FAINT, PoseStages, Proposal, presence
from mmhri.runtime.people.smoothing import OneEuroFilter
from mmhri.runtime.poses import Pose

STILL_PRESENT = 2 / 3  # of the confidence that it takes to be found, so that nothing flickers
PATIENCE = 1.0  # seconds for which somebody who is lost keeps their id
LOOK_AROUND = 0.4  # seconds between looks for somebody who has stepped up
LOOKS_TO_WIN = 2
ADVANTAGE = 1.25  # how much nearer, or larger, they must be


@dataclass
class _Track:
    person: int
    xy: np.ndarray
    square: Square
    seen_at: float
    distance: float | None = None
    measured_at: float = -np.inf
    refutations: int = 0
    pixels: OneEuroFilter = field(default_factory=lambda: OneEuroFilter(1.5, 8.0))
    depths: OneEuroFilter = field(default_factory=lambda: OneEuroFilter(1.5, 6.0))

    def owns(self, keypoints: np.ndarray, reach: float) -> bool:
        """Say whether a pose is this person's: of their size, within ``reach`` body sizes."""
        size, xy = joints.body_size(self.xy), keypoints[:, :2]
        shift = np.hypot(*(xy[joints.NECK] - self.xy[joints.NECK]))
        return bool(shift < reach * size and 0.55 < joints.body_size(xy) / size < 1.8)

    def yields_to(self, keypoints: np.ndarray, frame: Frame) -> bool:
        """Say whether somebody else is clearly nearer or, without depth, larger."""
        xy = keypoints[:, :2]
        distance = None if frame.depth is None else torso_depth(xy, frame.depth)
        if distance and self.distance:
            return self.distance > ADVANTAGE * distance
        return joints.body_size(xy) > ADVANTAGE * joints.body_size(self.xy)


class Tracker:
    """Crops from the last pose, and runs pre-attention only to find or to change the person.

    A look around runs on a thread of its own between two frames. The second always takes its
    answer, so results repeat.
    """

    def __init__(self, stages: PoseStages) -> None:
        self.stages = stages
        self.looker = ThreadPoolExecutor(1)
        self.looking: Future[Proposal] | None = None
        self.reset()

    def reset(self) -> None:
        self._finish_look()
        self.track: _Track | None = None
        self.people = self.rival_wins = 0
        self.looked_at = -np.inf
        self.closer: Square | None = None
        self.lost = True
        self.shape: tuple[int, ...] = ()

    def _finish_look(self) -> Proposal | None:
        looking, self.looking = self.looking, None
        return None if looking is None else looking.result()

    def update(self, frame: Frame) -> Pose | None:
        gone = (
            self.track is not None and self.lost and abs(frame.time - self.track.seen_at) > PATIENCE
        )
        if gone or frame.color.shape != self.shape:
            self.track, self.closer, self.shape = None, None, frame.color.shape
        self.lost = True
        track = self.track
        keypoints = None if track is None else self._follow(track, frame)
        proposal = self._finish_look()
        if track is None or keypoints is None:
            keypoints = self._look(frame)
            if keypoints is None:
                return None
            if track is None or not track.owns(keypoints, 1.5):
                # A bystander does not take over while the interactor is only hidden for a moment.
                if track is not None and 0 <= frame.time - track.seen_at < PATIENCE / 2:
                    return None
                track = self._start(keypoints, frame)
        elif proposal is not None:
            refuted = self._is_refuted(keypoints, proposal, frame)
            track.refutations = track.refutations + 1 if refuted else 0
            if track.refutations >= LOOKS_TO_WIN:
                self.track = None
                return None
            doubtful = presence(keypoints) < self.stages.min_confidence
            rival = self._rival(track, proposal, frame, doubtful)
            self.rival_wins = 0 if rival is None else self.rival_wins + 1
            if rival is not None and self.rival_wins >= LOOKS_TO_WIN:
                track, keypoints = self._start(rival, frame), rival
        if abs(frame.time - self.looked_at) >= LOOK_AROUND:
            whole = Square.around_image(frame.color)
            job = self.stages.attention_job(frame.color, frame.depth, whole)
            self.looked_at, self.looking = frame.time, self.looker.submit(job)
        self.lost = False
        return self._advance(track, keypoints, frame)

    def _follow(self, track: _Track, frame: Frame) -> np.ndarray | None:
        keypoints = self.stages.joints_in(frame.color, track.square)
        present = presence(keypoints) >= STILL_PRESENT * self.stages.min_confidence
        return keypoints if present and track.owns(keypoints, 1.0) else None

    def _look(self, frame: Frame) -> np.ndarray | None:
        """After a look that finds nobody, the next is at half the scene, for somebody far off."""
        self.looked_at, closer, self.closer = frame.time, self.closer, None
        if frame.still:
            return self.stages.find(frame.color, frame.depth)
        proposal = self.stages.attend(frame.color, frame.depth, closer)
        keypoints = self.stages.person_in(frame.color, frame.depth, proposal)
        if keypoints is None and closer is None:
            x, y, _ = Square.around_box(proposal.box())
            self.closer = Square(x, y, proposal.view.side / 2)
        return keypoints

    def _is_refuted(self, keypoints: np.ndarray, proposal: Proposal, frame: Frame) -> bool:
        """Say whether the track has settled on a thing, as it may when its person has left."""
        stages = self.stages
        if stages.verifier is None or proposal.peak >= stages.min_confidence:
            return False
        return stages.confidence(frame.color, stages.min_confidence, keypoints) < FAINT

    def _rival(
        self, track: _Track, proposal: Proposal, frame: Frame, doubtful: bool
    ) -> np.ndarray | None:
        """Give the keypoints of somebody else who is clearly more prominent, if there is one.

        If the track is ``doubtful`` it may be a coat on a chair, and anybody else will do.
        """
        if proposal.peak < self.stages.min_confidence:
            return None
        box = proposal.box()
        centre, (x, y, side) = (box[:2] + box[2:]) / 2, track.square
        if np.hypot(*(centre - (x, y))) < side / 5 and (box[2:] - box[:2]).max() < 0.8 * side:
            return None
        keypoints = self.stages.joints_near(frame.color, box)
        if track.owns(keypoints, 0.5) or not (doubtful or track.yields_to(keypoints, frame)):
            return None
        return keypoints if self.stages.is_person(frame.color, proposal.peak, keypoints) else None

    def _start(self, keypoints: np.ndarray, frame: Frame) -> _Track:
        self.people, self.rival_wins, xy = self.people + 1, 0, keypoints[:, :2]
        self.track = _Track(self.people, xy, Square.around_torso(xy), frame.time)
        return self.track

    def _advance(self, track: _Track, keypoints: np.ndarray, frame: Frame) -> Pose:
        xy = track.pixels.update(frame.time, keypoints[:, :2], joints.body_size(track.xy))
        x, y, side = Square.around_torso(xy)
        track.xy, track.seen_at = xy, frame.time
        track.square = Square(x, y, (side + track.square.side) / 2)
        height, width = frame.color.shape[:2]
        box = upper_body_box(xy).clip(0, (width - 1, height - 1) * 2)
        smoothed = np.concatenate([xy, keypoints[:, 2:]], 1)
        return Pose(track.person, smoothed, self._lift(track, frame), box)

    @staticmethod
    def _lift(track: _Track, frame: Frame) -> np.ndarray | None:
        if frame.depth is None or frame.intrinsics is None:
            return None
        measured = torso_depth(track.xy, frame.depth)
        if measured is not None:
            track.distance, track.measured_at = measured, frame.time
        elif abs(frame.time - track.measured_at) > PATIENCE:
            track.distance = None
        if track.distance is None:
            return None
        xyz = lift(track.xy, frame.depth, frame.intrinsics, track.distance)
        return xyz * (track.depths.update(frame.time, xyz[:, 2:]) / xyz[:, 2:])
