"""Choosing whom the robot attends to."""

from __future__ import annotations

import math
from typing import Sequence

from mmhri.runtime.frames import Frame
from mmhri.runtime.people import joints
from mmhri.runtime.people.settings import TrackerSettings
from mmhri.runtime.people.tracks import State, Track
from mmhri.runtime.poses import FACING

FIRST_IMPRESSION = 0.15  # seconds in which a first choice is corrected at once
# In body sizes above the neck.
RAISED = -0.4  # chest height, where a palm signs stop
RAISED_ANEW = 0.3  # how far a hand must rise before its owner is listened to again
LOWERED_FOR = 0.4  # seconds, after which a challenger is taken to have finished


class Attention:
    """Knows the interactor, and the challenger: a bystander who is listened to as well.

    The interactor is the nearest person who faces the camera, or else the nearest. Anybody else
    who faces it and raises a hand becomes the challenger.
    """

    def __init__(self, settings: TrackerSettings) -> None:
        self.settings = settings
        self.interactor: Track | None = None
        self.challenger: Track | None = None
        self.rival: Track | None = None
        self.chosen_at = self.rival_since = self.held_until = -math.inf
        self.challenged_at = self.raised_at = -math.inf
        self.heard_at_height: dict[Track, float] = {}

    def faces(self, track: Track) -> bool:
        return track.facing >= FACING or not self.settings.require_facing

    def admits(self, track: Track, frame: Frame) -> bool:
        lock, limit = self.settings.lock, self.settings.max_distance
        in_range = limit is None or track.rough_distance(frame) <= limit
        return in_range and lock in (None, track.person)

    def choose(self, visible: Sequence[Track], frame: Frame) -> Track | None:
        """Give the interactor, who may be hidden for the moment."""
        time, present = frame.time, self.interactor
        if present is not None and (present.state is State.GONE or not self.admits(present, frame)):
            present = self.interactor = None
        eligible = [track for track in visible if self.admits(track, frame)]
        if not eligible:
            return present
        measured = all(track.distance for track in [*eligible, present] if track is not None)

        def nearness(track: Track) -> float:
            return 1 / track.rough_distance(frame) if measured else track.size

        credible = self.settings.credibility * max(track.confidence for track in eligible)

        def standing(track: Track) -> tuple[bool, bool]:
            has_gestured = track is present and time < self.held_until
            return has_gestured or track.confidence >= credible, self.faces(track)

        best = max(eligible, key=lambda track: (standing(track), nearness(track)))
        if present is None:
            self.chosen_at = time
        if present is None or abs(time - self.chosen_at) < FIRST_IMPRESSION:
            return self._appoint(best)
        if present.state is State.HIDDEN:
            if self.challenger in eligible:
                return self._appoint(self.challenger)
            waited = abs(time - present.seen_at) >= self.settings.switch_after
            return self._appoint(best) if waited and time >= self.held_until else present
        if standing(best) != standing(present):
            is_better = standing(best) > standing(present)
        else:
            much_nearer = nearness(best) > self.settings.advantage * nearness(present)
            is_better = much_nearer and time >= self.held_until
        if not is_better or best is not self.rival:
            self.rival, self.rival_since = best if is_better else None, time
        elif abs(time - self.rival_since) >= self.settings.switch_after:
            return self._appoint(best)
        return present

    def give_floor(self, track: Track, time: float) -> None:
        """Make somebody who has just made a gesture the interactor, and keep them for a while."""
        self._appoint(track)
        self.chosen_at, self.held_until = -math.inf, time + self.settings.hold

    def _appoint(self, track: Track) -> Track:
        former = self.interactor
        if former is not track:
            if former is not None and self.held_until > -math.inf:
                self.heard_at_height[former] = former.hand_height()
            self.interactor, self.rival, self.held_until = track, None, -math.inf
        if self.challenger is track:
            self.challenger = None
        return track

    def notice(self, track: Track, time: float) -> None:
        """Take a bystander's fresh pose. A hand that stays up is listened to only once."""
        height = track.hand_height()
        lowest = min(self.heard_at_height.get(track, -math.inf), height)
        self.heard_at_height[track] = lowest
        if height < RAISED or not self.faces(track):
            return
        is_new = height > lowest + RAISED_ANEW and joints.is_upright(track.keypoints[:, :2])
        if self.challenger is None and is_new:
            self.challenger, self.challenged_at = track, time
        if self.challenger is track:
            self.raised_at = time

    def dismiss_challenger(self, frame: Frame) -> None:
        """Stop listening to a challenger who has left, lowered their hand or had their time."""
        self.heard_at_height = {
            track: height
            for track, height in self.heard_at_height.items()
            if track.state is not State.GONE
        }
        track = self.challenger
        if track is None:
            return
        lowered = abs(frame.time - self.raised_at) > LOWERED_FOR
        timed_out = abs(frame.time - self.challenged_at) > self.settings.listen_for
        if lowered or timed_out or track.state is State.GONE or not self.admits(track, frame):
            self.heard_at_height[track], self.challenger = track.hand_height(), None
