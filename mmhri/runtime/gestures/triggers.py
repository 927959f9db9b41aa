"""The accumulator and trigger that turn scores on every tick into single events."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import numpy as np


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
    """

    threshold: float
    caps: Sequence[int]
    rearm: float = 0.5
    cooldown: int = 0
    exclusive: bool = False
    settling: int = 0


class Trigger:
    """Each class's accumulator gains one on that class's ticks and loses one on the others."""

    def __init__(self, settings: TriggerSettings) -> None:
        self.settings = settings
        self.levels: dict[int, int] = {}  # the accumulators above 0
        self.spent: set[int] = set()
        self.ready_at: dict[int, int] = {}
        self.tick = -1

    def update(self, best: int, score: float) -> bool:
        """Take the next tick's best class and its score, and say whether that class fires."""
        settings, levels = self.settings, self.levels
        self.tick += 1
        taken = best if score > settings.threshold and self.tick >= settings.settling else None
        for label in [label for label in levels if label != taken]:
            levels[label] -= 1
            if levels[label] < max(settings.rearm * settings.caps[label], 1):
                self.spent.discard(label)
            if not levels[label]:
                del levels[label]
        if taken is None:
            return False
        levels[best] = min(levels.get(best, 0) + 1, settings.caps[best])
        if 2 * levels[best] < settings.caps[best] or best in self.spent:
            return False
        shut_out = settings.exclusive and bool(self.spent)
        self.spent.add(best)
        if shut_out or self.tick < self.ready_at.get(best, 0):
            return False
        self.ready_at[best] = self.tick + settings.cooldown
        return True


def firings(scores: np.ndarray, settings: TriggerSettings) -> list[tuple[int, int]]:
    """Give (tick, class) for each event in a whole stream's (T, classes) scores."""
    trigger = Trigger(settings)
    ticks = enumerate(zip(scores.argmax(1).tolist(), scores.max(1).tolist()))
    return [(tick, best) for tick, (best, score) in ticks if trigger.update(best, score)]
