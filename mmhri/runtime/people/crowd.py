"""Everybody in view, with ids that last."""

from __future__ import annotations

import math
from typing import Sequence

from mmhri.runtime.frames import Frame
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.matching import Candidate, looks_alike, matched, mismatch
from mmhri.runtime.people.settings import TrackerSettings
from mmhri.runtime.people.stages import Stages
from mmhri.runtime.people.stillness import Snapshot
from mmhri.runtime.people.tracks import State, Track

SCENE_CELLS, CROP_CELLS = 48, 24  # along the side of a snapshot
SETTLED = 0.04  # a crop has settled once it moves by less than this share of its side
SAME_PLACE = 0.3  # body sizes between necks, within which only one person can be seen
OVERLAPPING = 0.7  # body sizes from a neck, within which a crop shows that person too
SURE_IN_A_CROWD = 0.45  # the finder's score that a newcomer needs there


class Crowd:
    """Moves tracks between their states, by the finder's looks and the pose stage's crops."""

    def __init__(self, stages: Stages, settings: TrackerSettings) -> None:
        self.stages, self.settings = stages, settings
        self.tracks: list[Track] = []
        self.last_id = 0
        self.scene: Snapshot | None = None
        self.looked_at = -math.inf

    def in_state(self, *states: State) -> list[Track]:
        return [track for track in self.tracks if track.state in states]

    def clear(self) -> None:
        for track in self.tracks:
            track.state = State.GONE
        self.tracks, self.scene = [], None

    def forget_the_missing(self, time: float) -> None:
        for track in self.in_state(State.HIDDEN):
            is_covered = any(each.state is State.VISIBLE for each in self._neighbours(track, time))
            if abs(time - track.seen_at) > self.settings.patience * (2 if is_covered else 1):
                track.state = State.GONE
        self.tracks = [track for track in self.tracks if track.state is not State.GONE]

    def _neighbours(self, track: Track, time: float) -> list[Track]:
        known = self.in_state(State.VISIBLE, State.HIDDEN)
        return [other for other in known if other is not track and other.is_near(track, time)]

    def needs_a_look(self, frame: Frame, followed: Sequence[Track]) -> bool:
        """Say whether the finder is due. ``followed`` are those who have a pose in every frame.

        A routine look waits for a frame that has needed no pose, for up to its interval again.
        """
        settings, elapsed = self.settings, abs(frame.time - self.looked_at)
        intervals = 2 if any(track.posed_at == frame.time for track in followed) else 1
        if self.scene is None or elapsed >= intervals * settings.idle_look_interval:
            return True
        if elapsed < settings.close_look_interval:
            return False
        visible = self.in_state(State.VISIBLE)
        passing = any(
            abs(track.velocity - other.velocity) > track.size / 2
            for track in visible
            for other in self._neighbours(track, frame.time)
        )
        missing = not visible or any(track.state is State.HIDDEN for track in followed)
        if passing or missing:
            return self.scene.differs_from(frame.color)
        is_due = elapsed >= intervals * settings.look_interval
        return is_due and self.scene.differs_from(frame.color, [track.square for track in followed])

    def look(self, frame: Frame) -> None:
        """Run the finder: move the tracks that it sees, hide the rest, and start new ones."""
        self.scene = Snapshot(frame.color, Square.around_image(frame.color), SCENE_CELLS)
        self.looked_at = frame.time
        candidates = [Candidate(each, frame) for each in self.stages.find_people(frame)]
        self.tracks = self.in_state(State.VISIBLE, State.HIDDEN)
        pairs = matched([[_cost(track, each) for each in candidates] for track in self.tracks])
        for index, track in enumerate(self.tracks):
            is_followed = track.state is State.VISIBLE and track.seen_at == frame.time
            if index in pairs:
                candidate = candidates[pairs[index]]
                track.score = max(track.score, candidate.sighting.score)
                if not is_followed:
                    self._see(track, candidate)
                if not self._neighbours(track, frame.time):
                    track.learn_colors(candidate)
            elif not is_followed and abs(frame.time - track.posed_at) > self.settings.look_interval:
                track.state = State.HIDDEN
        for index, candidate in enumerate(candidates):
            if index not in pairs.values():
                self._propose(candidate)

    def _see(self, track: Track, candidate: Candidate) -> None:
        """A pose that still holds is better than the finder's rough one."""
        track.state = State.VISIBLE
        if track.snapshot is None or track.snapshot.differs_from(candidate.frame.color):
            track.take_rough(candidate)
        else:
            track.stay(candidate.frame.time)

    def _propose(self, candidate: Candidate) -> None:
        if self._is_taken(candidate):
            return
        track = Track(candidate)
        self.tracks.append(track)
        if track.score >= self.stages.settings.sure_score:
            self._confirm(track)

    def _is_taken(self, candidate: Candidate, apart_from: Track | None = None) -> bool:
        """Say whether a visible track already stands for the person in this place."""
        return any(
            abs(track.neck_at(candidate.frame.time) - candidate.neck)
            < SAME_PLACE * min(track.size, candidate.size)
            for track in self.in_state(State.VISIBLE)
            if track is not apart_from
        )

    def _confirm(self, track: Track) -> None:
        self.last_id += 1
        track.person, track.state = self.last_id, State.VISIBLE

    def pose(self, track: Track, frame: Frame) -> None:
        """Bring a track's joints up to date. It is VISIBLE afterwards if that succeeds."""
        if track.state is State.TENTATIVE and not frame.still and self._is_an_echo(track):
            track.state = State.GONE
            return
        if self._is_still(track, frame):
            track.stay(frame.time)
            return
        square = track.square_at(frame.time)
        candidate = Candidate(self.stages.pose_in(frame, square), frame)
        if not self._belongs(candidate, track):
            track.state = State.HIDDEN if track.person else State.GONE
            track.snapshot = None
            return
        if track.state is State.TENTATIVE:
            self._confirm(track)
        was_posed = track.posed_at > -math.inf
        track.state = State.VISIBLE
        track.take_pose(candidate)
        drift = max(abs(now - before) for now, before in zip(track.square, square))
        settled = was_posed and drift < SETTLED * square.side
        track.snapshot = Snapshot(frame.color, square, CROP_CELLS) if settled else None

    def _is_an_echo(self, newcomer: Track) -> bool:
        """On somebody's arm or chest the pose stage sees them, so it cannot vouch for another.

        In video, a real neighbour has another chance at each look. In a photograph they have none.
        """
        return newcomer.score < SURE_IN_A_CROWD and any(
            abs(track.neck - newcomer.neck) < OVERLAPPING * track.size
            for track in self.in_state(State.VISIBLE)
        )

    def _is_still(self, track: Track, frame: Frame) -> bool:
        if frame.still or track.snapshot is None or track.state is not State.VISIBLE:
            return False
        is_recent = abs(frame.time - track.posed_at) < self.settings.still_interval
        return is_recent and not track.snapshot.differs_from(frame.color)

    def _belongs(self, candidate: Candidate, track: Track) -> bool:
        """Say whether a pose in a track's crop is a person, and that track's."""
        settings, presence = self.stages.settings, candidate.sighting.score
        if not presence >= settings.min_presence:
            return False
        if track.state is State.TENTATIVE:
            is_person = _together(track.score, presence) >= settings.min_confidence
            return is_person and not self._is_taken(candidate)
        if track.state is State.HIDDEN and self._is_taken(candidate, apart_from=track):
            return False
        neighbours = self._neighbours(track, candidate.frame.time)
        if not neighbours and track.state is State.VISIBLE:
            return mismatch(track, candidate, by_color=False) < math.inf
        cost = _cost(track, candidate)
        return cost < math.inf and all(cost <= _cost(other, candidate) for other in neighbours)


def _together(first: float, second: float) -> float:
    """Join two probabilities by multiplying their odds, so that either stage can be decisive."""
    agreement = first * second
    return agreement / max(agreement + (1 - first) * (1 - second), 1e-9)


def _cost(track: Track, candidate: Candidate) -> float:
    """Somebody who was hidden must also come back in the same clothes."""
    if track.state is State.HIDDEN and not looks_alike(track, candidate):
        return math.inf
    return mismatch(track, candidate)
