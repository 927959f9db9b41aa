"""What the pipeline reports. An event's JSON line has the same fields, and its source."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    """Something that happened. Its frame and time are those of the newest frame seen by then.

    Two types have no more fields than these, and a score of 1. ``presence`` is labelled ``arrived``
    or ``departed``. ``health`` is labelled with the camera's new state, and has no person.
    """

    frame: int
    time: float
    type: str
    label: str
    score: float
    person: int | None


@dataclass(frozen=True)
class GestureEvent(Event):
    """Its type is ``gesture``.

    Attributes:
        hand: ``left``, ``right`` or ``both``.
        start: The time at which the motion began.
        direction: For ``point``, a unit vector in the camera frame. Its z is 0 without depth.
        origin: For ``point``, where that ray starts, in metres. None without depth.
    """

    hand: str
    start: float
    direction: list[float] | None
    origin: list[float] | None


@dataclass(frozen=True)
class GestureEndEvent(GestureEvent):
    """Its type is ``gesture_end``. It repeats the gesture's fields, but for the frame and time.

    Attributes:
        reason: ``released`` if the person was seen to let go. Otherwise ``interrupted``: they
            went out of sight, somebody else took over, the camera failed or the stream ended.
    """

    reason: str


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
