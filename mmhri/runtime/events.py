"""What the pipeline reports."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    """A gesture. Its frame and time are those of the newest frame seen when it fired."""

    frame: int
    time: float
    type: str
    label: str
    score: float
    person: int


@dataclass(frozen=True)
class InteractionEvent(Event):
    """Its type is ``interaction_start`` or ``interaction_end``, and its label is the verb.

    Attributes:
        object: The object's box when it was last seen, as in ``Interaction``.
        object_3d: Its position in metres in the camera frame. None without depth.
        hand: ``left``, ``right`` or ``both``: the hand on the object. None if neither is.
    """

    role: str | None
    object_label: str | None
    object: list[float] | None
    object_3d: list[float] | None
    hand: str | None = None
