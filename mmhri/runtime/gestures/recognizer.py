"""Skeletons in, gestures out."""

from __future__ import annotations

from typing import Callable, Iterator, Sequence

import numpy as np

from mmhri.runtime.engines import load_network
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.gestures.clock import Resampler
from mmhri.runtime.gestures.triggers import Trigger, TriggerSettings
from mmhri.runtime.gestures.windows import SlidingWindow, Windowing
from mmhri.runtime.people.joints import SHOULDERS

LONGEST_GAP = 1.0  # seconds without a skeleton, after which the past says nothing


def cleaned(skeletons: np.ndarray) -> np.ndarray:
    """Zero the joints of (..., 10, 4) skeletons that are not finite or have no confidence."""
    known = np.isfinite(skeletons).all(-1, keepdims=True) & (skeletons[..., 3:] > 0)
    return np.where(known, skeletons, 0).astype(np.float32)


def has_torso(skeletons: np.ndarray) -> np.ndarray:
    """Say which cleaned skeletons have both shoulders, which the recogniser measures from."""
    return np.asarray((skeletons[..., SHOULDERS, 3] > 0).all(-1))


class GestureRecognizer:
    """Resamples, scores and triggers, for one person.

    Args:
        network: A (1, length, 10, 4) window to its (1, ticks, classes) kept scores.
    """

    def __init__(
        self,
        network: Callable[[np.ndarray], np.ndarray],
        classes: Sequence[str],
        windowing: Windowing,
        settings: TriggerSettings,
    ) -> None:
        self.network, self.classes = network, list(classes)
        self.windowing, self.settings = windowing, settings
        self.reset()

    @classmethod
    def from_bundle(cls, bundle: Bundle, backend: str = "auto") -> GestureRecognizer:
        return cls(
            load_network(bundle.graphs["scores"], backend),
            bundle.settings["classes"],
            Windowing(**bundle.settings["windowing"]),
            TriggerSettings(**bundle.settings["trigger"]),
        )

    def reset(self) -> None:
        """Forget everything, as for a new person."""
        self.trigger = Trigger(self.settings)
        self._forget_motion()

    def _forget_motion(self) -> None:
        """Start a new window. The trigger stays, so that a held pose does not fire again."""
        self.resampler, self.window = Resampler(), SlidingWindow(self.windowing)
        self.scores = np.zeros(len(self.classes), np.float32)
        self.time: float | None = None
        self.has_depth, self.scored = False, 0

    def update(self, time: float, skeleton: np.ndarray) -> list[tuple[str, float]]:
        """Take (10, 4) joints, as in ``SkeletonFrame``, and give each (label, score) that fires."""
        skeleton = cleaned(skeleton)
        if time == self.time or not has_torso(skeleton):
            return []
        has_depth = bool(skeleton[:, 2].any())
        if self.time is not None and not (
            0 < time - self.time <= LONGEST_GAP and has_depth == self.has_depth
        ):
            self._forget_motion()
        self.time, self.has_depth = time, has_depth
        fired = []
        for scores in self._score(self.resampler.update(time, skeleton)):
            best = int(scores.argmax())
            self.scores, score = scores, float(scores[best])
            if self.trigger.update(best, score):
                fired.append((self.classes[best], score))
        return fired

    def _score(self, ticks: list[np.ndarray]) -> Iterator[np.ndarray]:
        """Give the scores that these ticks make known, oldest first."""
        for count, tick in enumerate(ticks, 1):
            window = self.window.update(tick)
            owed = self.window.seen - self.windowing.lookahead - self.scored
            # A first frame is the slowest, having had to find the person, and can fire nothing.
            more_soon = count < len(ticks) or self.window.seen == 1
            can_wait = more_soon and owed <= self.windowing.backlog
            if window is not None and owed > 0 and not can_wait:
                self.scored += owed
                yield from self.network(window)[0, -owed:]
