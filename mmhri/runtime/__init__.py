"""What runs on the robot. It needs NumPy, OpenCV, PyAV and an inference engine, and never torch."""

from mmhri.runtime.errors import InputError
from mmhri.runtime.events import Event, GestureEndEvent, GestureEvent, InteractionEvent
from mmhri.runtime.frames import Frame, Intrinsics, SkeletonFrame
from mmhri.runtime.outputs.annotator import Annotator
from mmhri.runtime.outputs.records import to_json
from mmhri.runtime.pipeline import Pipeline
from mmhri.runtime.poses import Hand, Person, Pose
from mmhri.runtime.results import Result
from mmhri.runtime.settings import Settings
from mmhri.runtime.sources import open_source

__all__ = [
    "Annotator",
    "Event",
    "Frame",
    "GestureEndEvent",
    "GestureEvent",
    "Hand",
    "InputError",
    "InteractionEvent",
    "Intrinsics",
    "Person",
    "Pipeline",
    "Pose",
    "Result",
    "Settings",
    "SkeletonFrame",
    "open_source",
    "to_json",
]
