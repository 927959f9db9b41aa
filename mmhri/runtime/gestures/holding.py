"""Giving every gesture event exactly one end."""

from __future__ import annotations

from typing import Sequence

from mmhri.runtime.events import GestureEndEvent, GestureEvent
from mmhri.runtime.gestures.recognizer import Gesture

RELEASED, INTERRUPTED = "released", "interrupted"


class HeldGestures:
    """The interactor's gestures that have fired and not ended."""

    def __init__(self) -> None:
        self.held: list[GestureEvent] = []

    def update(
        self,
        frame: int,
        time: float,
        interactor: int | None,
        fired: Sequence[GestureEvent],
        ended: Sequence[tuple[int, Gesture]],
    ) -> list[GestureEvent]:
        """Give a frame's ends, and then its new gestures.

        Args:
            interactor: Their id, if they are seen in this frame.
            ended: The gestures that the listener no longer hears, each after its person's id.
        """
        events: list[GestureEvent] = []
        if interactor is not None and any(each.person != interactor for each in self.held):
            events += self.interrupt(frame, time)
        events += self._end(frame, time, interactor, ended)
        # A slow camera's frame may bring both a gesture and its end.
        self.held += fired
        return [*events, *fired, *self._end(frame, time, interactor, ended)]

    def interrupt(self, frame: int, time: float) -> list[GestureEndEvent]:
        over, self.held = self.held, []
        return [_end_of(each, frame, time, INTERRUPTED) for each in over]

    def _end(
        self, frame: int, time: float, interactor: int | None, ended: Sequence[tuple[int, Gesture]]
    ) -> list[GestureEndEvent]:
        keys = [(person, _identity(gesture)) for person, gesture in ended]
        over = [each for each in self.held if (each.person, _identity(each)) in keys]
        self.held = [each for each in self.held if each not in over]
        reason = INTERRUPTED if interactor is None else RELEASED
        return [_end_of(each, frame, time, reason) for each in over]


def _identity(gesture: Gesture | GestureEvent) -> tuple[str, float, float]:
    """Tell a gesture from the next of its kind, which may fire in the frame in which it ends."""
    return gesture.label, gesture.start, gesture.score


def _end_of(gesture: GestureEvent, frame: int, time: float, reason: str) -> GestureEndEvent:
    changes = dict(frame=frame, time=time, type="gesture_end", reason=reason)
    return GestureEndEvent(**{**vars(gesture), **changes})
