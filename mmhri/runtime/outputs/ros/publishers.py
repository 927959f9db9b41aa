"""Everything that the node publishes about a frame, with whatever message packages there are."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from mmhri.runtime.frames import Frame
from mmhri.runtime.outputs.annotator import Annotator
from mmhri.runtime.outputs.records import to_json
from mmhri.runtime.outputs.ros.common import EVENT_QUEUE, Stamped, image_message, is_heard
from mmhri.runtime.results import Result


class _Optional(NamedTuple):
    package: str
    module: str
    output: str
    gives: str


# In the order of publishing, so that events leave first.
OPTIONAL_OUTPUTS = (
    _Optional("mmhri_msgs", "typed", "TypedOutput", "~/events and ~/people (see ~/events_json)"),
    _Optional("hri_msgs", "bodies", "BodiesOutput", "ROS4HRI's /humans/bodies"),
    _Optional("tf2_msgs", "transforms", "TransformOutput", "/tf"),
    _Optional("visualization_msgs", "markers", "MarkerOutput", "~/markers"),
)


def _is_installed(package: str) -> bool:
    """A package's source folder can be imported too, but has nothing built in it."""
    spec = find_spec(package)
    return spec is not None and spec.origin is not None


class Publishers:
    """Publishes results. ``source`` names the camera in JSON events.

    Attributes:
        left_out: A sentence for each message package that is missing.
    """

    def __init__(self, node: Node, source: str) -> None:
        self.source = source
        self.json = node.create_publisher(String, "~/events_json", EVENT_QUEUE)
        self.annotated = node.create_publisher(Image, "~/annotated", 1)
        self.annotator = Annotator()
        self.outputs: list[Any] = []
        self.left_out: list[str] = []
        for each in OPTIONAL_OUTPUTS:
            if _is_installed(each.package):
                module = import_module(f"{__package__}.{each.module}")
                self.outputs.append(getattr(module, each.output)(node))
            else:
                self.left_out.append(f"without {each.package}, there is no {each.gives}")

    def publish(self, stamped: Stamped) -> None:
        for event in stamped.result.events:
            self.json.publish(String(data=to_json(event, self.source)))
        for output in self.outputs:
            output.publish(stamped)

    def draw(self, header: Header, frame: Frame, result: Result) -> None:
        if is_heard(self.annotated):
            self.annotated.publish(image_message(header, self.annotator.update(frame, result)))
