"""Telling a camera that cannot see from a room with nobody in it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from mmhri.runtime.frames import Frame

OK, LOST, FROZEN, COVERED, DARK = STATES = ("ok", "lost", "frozen", "covered", "dark")

SAMPLES = (160, 120)  # the pixels that are looked at, across and down
CELLS = (40, 30)  # each is the mean of 16 samples, which leaves a quarter of the sensor's noise
# Grey levels, from 0 to 255. benchmarks/camera_health.py shows what they do to real pictures.
DARKEST_HIGHLIGHTS = 28  # a little above a tenth of full light
BLACK = 14  # a track can cling to a picture that is darker, but its joints are guesses
FAINTEST_EDGES = 12  # what a noisy sensor gives with nothing in view
FAINTEST_CONTRAST = 0.2  # edges over highlights; COCO's flattest scene without people has 0.33
# Seconds.
BLIND_AFTER = 0.5  # so that somebody who brushes past the lens is no fault
LONGEST_FRAME = 0.25  # pictures that follow each other faster than this are a moving picture


def blindness(color: np.ndarray, somebody: bool = False) -> str:
    """Say whether one picture is ``dark``, ``covered`` (it has no sharp edge) or ``ok``.

    Args:
        somebody: A person was found in it, which shows that it will do unless it is all but black.
    """
    grey = cv2.cvtColor(_sampled(color), cv2.COLOR_BGR2GRAY)
    cells = cv2.resize(grey, CELLS, interpolation=cv2.INTER_AREA)
    if somebody:
        return DARK if cells.max() < BLACK else OK
    highlights = _quantile(cells, 0.95)
    if highlights < DARKEST_HIGHLIGHTS:
        return DARK
    edges = _quantile(np.abs(cv2.Laplacian(cells, cv2.CV_32F))[1:-1, 1:-1], 0.98)
    return COVERED if edges < max(FAINTEST_CONTRAST * highlights, FAINTEST_EDGES) else OK


def _sampled(color: np.ndarray) -> np.ndarray:
    if color.shape[1::-1] == SAMPLES:
        return color
    return cv2.resize(color, SAMPLES, interpolation=cv2.INTER_NEAREST)


def _quantile(values: np.ndarray, share: float) -> float:
    """Several times as fast as NumPy's, which interpolates."""
    rank = int(share * values.size)
    return float(np.partition(values.ravel(), rank)[rank])


class CameraHealth:
    """Judges one camera from its pictures.

    Attributes:
        repeated: The last picture is a copy of the one before, where a new one was due. It says
            nothing of what people do now: a hand that was passing by would seem to be held.
    """

    def __init__(self) -> None:
        self.repeated = False
        self.samples = b""
        self.changed_at = -math.inf
        self.was_moving = False
        self.blind_since: float | None = None
        self.blind_as = OK
        self.has_seen = False

    def update(self, frame: Frame, somebody: bool, frozen_after: float | None) -> str:
        """Give the camera's state. ``somebody`` says whether a person was found in the frame."""
        samples = _sampled(frame.color)
        unchanged_for = self._unchanged_for(frame.time, samples.tobytes())
        frozen = frozen_after is not None and unchanged_for >= frozen_after
        stalled = frozen_after is not None and unchanged_for > 0 and self.was_moving
        self.repeated = frozen or stalled
        blind_as = self._debounced(frame.time, blindness(samples, somebody))
        return FROZEN if frozen and blind_as == OK else blind_as

    def _unchanged_for(self, time: float, samples: bytes) -> float:
        if samples != self.samples or time < self.changed_at:
            self.was_moving = abs(time - self.changed_at) <= LONGEST_FRAME
            self.samples, self.changed_at = samples, time
        return time - self.changed_at

    def _debounced(self, time: float, verdict: str) -> str:
        """Blindness must last, and keeps its first name until the camera sees again."""
        if verdict == OK:
            self.blind_since, self.blind_as, self.has_seen = None, OK, True
        elif self.blind_as == OK:
            if self.blind_since is None:
                self.blind_since = time
            if abs(time - self.blind_since) >= BLIND_AFTER or not self.has_seen:
                self.blind_as = verdict
        return self.blind_as
