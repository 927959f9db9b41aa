"""The accumulator and trigger that turn scores on every tick into single events."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Sequence

import numpy as np

SUSTAIN = 0.4  # the share of its threshold above which a gesture that has fired is still present


@dataclass(frozen=True)
class TriggerSettings:
    """Lengths are in ticks.

    Attributes:
        threshold: A tick takes its best class if that scores more than this.
        caps: Each class's accumulator stays between 0 and this, and fires at half of it.
        rearm: It can fire again once it has fallen below this share of its cap, or to 0.
        cooldown: The least time between two firings of a class.
        exclusive: A class is spent without firing if another is spent, so that a motion which
            looks like two gestures gives one event.
        settling: A stream's first ticks, which are not counted: with no past, a pose that is held
            looks like the end of a motion.
        release: Above 0, this chooses ``HoldingTrigger``, which has no use for ``rearm``,
            ``cooldown`` or ``exclusive``. A gesture is over when it has been absent for this long.
    """

    threshold: float
    caps: Sequence[int]
    rearm: float = 0.5
    cooldown: int = 0
    exclusive: bool = False
    settling: int = 0
    release: int = 0


class Trigger:
    """The paper's trigger. A class's accumulator gains one on its ticks and loses one on others.

    Args:
        thresholds: One for each class, in place of the settings' own. It may change at any time.

    Attributes:
        levels: The accumulators that are above 0.
        spent: The classes that have fired, or were shut out, and have not yet re-armed.
    """

    def __init__(
        self, settings: TriggerSettings, thresholds: Sequence[float] | None = None
    ) -> None:
        self.settings = settings
        self.thresholds = thresholds or [settings.threshold] * len(settings.caps)
        self.levels: dict[int, int] = {}
        self.spent: set[int] = set()
        self.ready_at: dict[int, int] = {}
        self.tick = -1

    @property
    def patience(self) -> int:
        """Nothing fires or ends in fewer ticks than this, so they may be scored together."""
        return 1

    def update(self, scores: Sequence[float]) -> int | None:
        """Take the next tick's scores, and give the class that fires, if one does."""
        settings = self.settings
        taken = self._accumulate(scores)
        for label in self.spent - {taken}:
            if self.levels.get(label, 0) < max(settings.rearm * settings.caps[label], 1):
                self.spent.remove(label)
        if taken is None or taken in self.spent or not self._half_full(taken):
            return None
        shut_out = settings.exclusive and bool(self.spent)
        self.spent.add(taken)
        if shut_out or self.tick < self.ready_at.get(taken, 0):
            return None
        self.ready_at[taken] = self.tick + settings.cooldown
        return taken

    def _accumulate(self, scores: Sequence[float]) -> int | None:
        """Move the accumulators on by a tick, and give the class that the tick takes."""
        self.tick += 1
        best = scores.index(max(scores))
        counts = scores[best] > self.thresholds[best] and self.tick >= self.settings.settling
        taken = best if counts else None
        self.levels = {
            label: level if label == taken else level - 1
            for label, level in self.levels.items()
            if label == taken or level > 1
        }
        if counts:
            self.levels[best] = min(self.levels.get(best, 0) + 1, self.settings.caps[best])
        return taken

    def _half_full(self, label: int) -> bool:
        return 2 * self.levels[label] >= self.settings.caps[label]


class HoldingTrigger(Trigger):
    """One gesture at a time: after a class fires, no other can until that gesture is over.

    So a motion that looks like two gestures in turn gives one event, and a score that wavers does
    not fire twice. A new gesture that outlasts the old one, as a stop after a wave, is still heard.
    """

    absent = 0  # ticks since the held gesture was last present

    @property
    def patience(self) -> int:
        if self.spent:
            return self.settings.release - self.absent
        return math.ceil(min(self.settings.caps) / 2) - max(self.levels.values(), default=0)

    def update(self, scores: Sequence[float]) -> int | None:
        taken = self._accumulate(scores)
        for held in tuple(self.spent):
            present = scores[held] > SUSTAIN * self.thresholds[held] and taken in (None, held)
            self.absent = 0 if present else self.absent + 1
            if self.absent >= self.settings.release:
                self.spent.clear()
        if self.spent or taken is None or not self._half_full(taken):
            return None
        self.spent.add(taken)
        self.absent = 0
        return taken


def new_trigger(settings: TriggerSettings, thresholds: Sequence[float] | None = None) -> Trigger:
    kind = HoldingTrigger if settings.release else Trigger
    return kind(settings, thresholds)


def firings(scores: np.ndarray, settings: TriggerSettings) -> list[tuple[int, int]]:
    """Give (tick, class) for each event in a whole stream's (T, classes) scores."""
    fired = map(new_trigger(settings).update, scores.tolist())
    return [(tick, label) for tick, label in enumerate(fired) if label is not None]
