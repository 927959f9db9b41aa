"""What runs on the robot. It needs NumPy, OpenCV, PyAV and an inference engine, and never torch."""

from mmhri.runtime.errors import InputError
from mmhri.runtime.events import Event, InteractionEvent
from mmhri.runtime.frames import Frame, Intrinsics, SkeletonFrame
from mmhri.runtime.pipeline import Pipeline, Result
from mmhri.runtime.sources import open_source
from mmhri.runtime.tracking import Pose

__all__ = [
    "Event",
    "Frame",
    "InputError",
    "InteractionEvent",
    "Intrinsics",
    "Pipeline",
    "Pose",
    "Result",
    "SkeletonFrame",
    "open_source",
]
