"""What one frame gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Union

from mmhri.runtime.events import Event
from mmhri.runtime.frames import Frame, SkeletonFrame
from mmhri.runtime.poses import Person, Pose


@dataclass(frozen=True)
class Result:
    """A pose line holds all of this but the events, so it is enough to find them again.

    Attributes:
        frame: The frame's number in its stream, from 0.
        pose: The interactor, or None if there is none.
        scores: Every gesture's score.
        people: Everybody in view, even when none of them is the interactor.
        camera: ``ok``, ``lost``, ``frozen``, ``covered`` or ``dark``. Only with ``ok`` does an
            empty ``people`` mean an empty room.
        size: The picture's width and height. None without a picture.
        mirrored: The picture is a mirror image.
        repeated: The picture is a copy of the one before, so no gesture was read from it.
        skeleton: The joints as they were given, if they came in place of a picture.
    """

    frame: int
    time: float
    pose: Pose | None
    events: list[Event] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    people: list[Person] = field(default_factory=list)
    camera: str = "ok"
    size: tuple[int, int] | None = None
    mirrored: bool = False
    repeated: bool = False
    skeleton: SkeletonFrame | None = field(default=None, repr=False)


@dataclass(frozen=True)
class LoggedFrame:
    """A line of a pose log, as a frame for the pipeline.

    Attributes:
        source: The name of the source that was logged.
        first: It begins a stream. A log may hold several.
        states_mirroring: False for the logs of mmhri 0.2, which lack ``mirrored``.
    """

    source: str
    result: Result
    first: bool
    states_mirroring: bool = True

    @property
    def time(self) -> float:
        return self.result.time


AnyFrame = Union[Frame, SkeletonFrame, LoggedFrame]
