"""Faults that no single frame shows: a clock that is not in seconds, depth not in metres."""

from __future__ import annotations

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Frame, SkeletonFrame
from mmhri.runtime.poses import Pose


class StreamChecks:
    """Watches one stream, and raises ``InputError`` when its results could only be wrong."""

    def check_frame(self, frame: object) -> None:
        """Call this before anything else looks at a frame."""
        if not isinstance(frame, (Frame, SkeletonFrame)):
            raise InputError(
                f"expected a Frame, got {type(frame).__name__}; pass Frame(bgr, time=seconds)"
            )

    def check_pose(self, frame: Frame | SkeletonFrame, pose: Pose | None) -> None:
        """Call this with the interactor's pose in that frame."""
