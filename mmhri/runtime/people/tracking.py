"""From a frame to everybody in it, and to the poses of those whom the robot listens to."""

from __future__ import annotations

import math

from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.frames import Frame
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.crowd import Crowd
from mmhri.runtime.people.hands import HandReader
from mmhri.runtime.people.interactor import Attention
from mmhri.runtime.people.papnet import PoseStages
from mmhri.runtime.people.settings import TrackerSettings
from mmhri.runtime.people.stages import PeopleStages, Stages
from mmhri.runtime.people.stillness import Snapshot
from mmhri.runtime.people.tracks import State, Track
from mmhri.runtime.poses import Person, Pose

CHECKS_A_FRAME = 2  # doubtful newcomers who get a pose in one frame of video
HAND_CELLS = 8  # along the side of a hand's snapshot


class Tracker:
    """Spends the networks where they count.

    The interactor and a challenger have a pose in every frame in which they move. Bystanders who
    face the camera take turns, and the finder runs a few times a second at most.

    Attributes:
        people: Everybody in view in the last frame.
    """

    def __init__(
        self,
        stages: Stages,
        settings: TrackerSettings | None = None,
        hands: HandReader | None = None,
    ) -> None:
        self.stages, self.settings, self.hands = stages, settings or TrackerSettings(), hands
        self.reset()

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, backend: str = "auto", threads: int | None = None
    ) -> Tracker:
        kind = PeopleStages if "people" in bundle.graphs else PoseStages
        stages = kind.from_bundle(bundle, backend, threads)
        return cls(stages, hands=HandReader.from_bundle(bundle, backend))

    def reset(self) -> None:
        """Start a new stream, whose people count from 1."""
        self.crowd, self.attention = Crowd(self.stages, self.settings), Attention(self.settings)
        self.people: list[Person] = []
        self.shape: tuple[int, ...] = ()
        self.glanced_at = -math.inf
        self.posed: set[Track] = set()  # in this frame

    def give_floor(self, person: int, time: float) -> None:
        """Note that somebody has made a gesture, which makes or keeps them the interactor."""
        for track in self.crowd.tracks:
            if track.person == person:
                self.attention.give_floor(track, time)

    def update(self, frame: Frame) -> Pose | None:
        """Give the interactor's pose, or None if there is none or they are hidden."""
        crowd, attention = self.crowd, self.attention
        if frame.still or frame.color.shape != self.shape:
            crowd.clear()
        self.shape, self.posed = frame.color.shape, set()
        crowd.forget_the_missing(frame.time)
        attention.dismiss_challenger(frame)
        followed = [
            track
            for track in (attention.interactor, attention.challenger)
            if track is not None and track.state is not State.GONE
        ]
        for track in followed:
            self._pose(track, frame)
        overdue = bool(crowd.in_state(State.TENTATIVE))
        looks = crowd.needs_a_look(frame, followed)
        if looks:
            crowd.look(frame)
        waiting = crowd.in_state(State.TENTATIVE)
        self._check_newcomers(waiting, frame, has_time=overdue or not looks)
        interactor = self._choose(frame)
        if not looks and not waiting:
            self._glance(frame)
        for track in self.posed - {interactor}:
            if track.state is State.VISIBLE and attention.admits(track, frame):
                attention.notice(track, frame.time)
        self.people = [track.report(frame) for track in crowd.in_state(State.VISIBLE)]
        challenger = self._report(attention.challenger, frame)
        return self._report(interactor, frame, challenger)

    def _pose(self, track: Track, frame: Frame) -> None:
        if track not in self.posed:
            self.posed.add(track)
            self.crowd.pose(track, frame)
            if frame.still and track.state is State.VISIBLE:
                self.crowd.pose(track, frame)  # on a better crop, as the next frame would

    def _check_newcomers(self, newcomers: list[Track], frame: Frame, has_time: bool) -> None:
        """Somebody who may be the nearest is checked at once, and the others after the look."""
        newcomers.sort(key=lambda track: -track.score * track.size)  # the likely and near first
        for track in newcomers if frame.still else newcomers[:CHECKS_A_FRAME]:
            is_nearest = all(track.size > each.size for each in self.crowd.in_state(State.VISIBLE))
            if frame.still or is_nearest or has_time:
                self._pose(track, frame)

    def _choose(self, frame: Frame) -> Track | None:
        """A pose may show that the chosen one is nobody, or has turned away, so choose again."""
        if frame.still:
            for track in self.crowd.in_state(State.VISIBLE):
                self._pose(track, frame)
        while True:
            chosen = self.attention.choose(self.crowd.in_state(State.VISIBLE), frame)
            if chosen is None or chosen in self.posed:
                return chosen
            self._pose(chosen, frame)

    def _glance(self, frame: Frame) -> None:
        """Pose the bystander who has waited longest, in case they have raised a hand."""
        if abs(frame.time - self.glanced_at) < 0.9 * self.settings.glance_interval:  # clocks jitter
            return
        waiting = [
            track
            for track in self.crowd.in_state(State.VISIBLE)
            if track not in self.posed
            and self.attention.faces(track)
            and self.attention.admits(track, frame)
        ]
        if waiting:
            self.glanced_at = frame.time
            self._pose(min(waiting, key=lambda track: track.posed_at), frame)

    def _read_hands(self, track: Track, frame: Frame) -> None:
        """Fingers that beckon or wave may move too little to call for a new pose."""
        if self.hands is None:
            return
        color, is_fresh = frame.color, track.posed_at == frame.time
        if is_fresh or any(each.differs_from(color) for each in track.hand_snapshots):
            track.hands = self.hands.read(color, track.keypoints, frame.still, track.hands)
            squares = [Square.around_box(hand.box) for hand in track.hands.values() if hand]
            track.hand_snapshots = [Snapshot(color, square, HAND_CELLS) for square in squares]

    def _report(
        self, track: Track | None, frame: Frame, challenger: Pose | None = None
    ) -> Pose | None:
        if track is None or track.state is not State.VISIBLE or not track.is_posed:
            return None
        self._read_hands(track, frame)
        box = next(each.box for each in self.people if each.person == track.person)
        return Pose(
            track.person,
            track.keypoints,
            track.lifted(frame),
            box,
            track.facing,
            self.people,
            track.hands,
            challenger,
        )
