"""What runs on the robot. It needs NumPy, OpenCV, PyAV and an inference engine, and never torch."""

from mmhri.runtime.errors import InputError
from mmhri.runtime.events import Event, InteractionEvent
from mmhri.runtime.frames import Frame, Intrinsics, SkeletonFrame
from mmhri.runtime.pipeline import Pipeline, Result
from mmhri.runtime.poses import Hand, Person, Pose
from mmhri.runtime.sources import open_source

__all__ = [
    "Event",
    "Frame",
    "Hand",
    "InputError",
    "InteractionEvent",
    "Intrinsics",
    "Person",
    "Pipeline",
    "Pose",
    "Result",
    "SkeletonFrame",
    "open_source",
]
