"""The interactor's skeleton, their last gesture and where they point, for RViz."""

from __future__ import annotations

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from mmhri.runtime.outputs.ros.common import STATE_QUEUE, Stamped, is_heard, xyz
from mmhri.runtime.people import joints

GREEN = ColorRGBA(r=0.43, g=0.9, b=0.43, a=1.0)
ONE_FRAME, ONE_EVENT = Duration(nanosec=500_000_000), Duration(sec=2)  # how long markers stay
BONE_WIDTH, TEXT_HEIGHT, RAY_LENGTH = 0.03, 0.15, 2.0  # metres


class MarkerOutput:
    def __init__(self, node: Node) -> None:
        self.publisher = node.create_publisher(MarkerArray, "~/markers", STATE_QUEUE)

    def publish(self, stamped: Stamped) -> None:
        header, pose = stamped.header, stamped.result.pose
        if pose is None or pose.keypoints_3d is None or not is_heard(self.publisher):
            return
        points = [xyz(joint) for joint in pose.keypoints_3d.tolist()]
        ends = [points[joint] for bone in joints.BONES for joint in bone]
        bones = dict(type=Marker.LINE_LIST, points=ends, scale=Vector3(x=BONE_WIDTH))
        markers = [_marker(header, "skeleton", ONE_FRAME, **bones)]
        for event in stamped.result.events:
            if event.type == "gesture":
                markers.append(_caption(header, event.label, pose.keypoints_3d))
                origin, direction = vars(event)["origin"], vars(event)["direction"]
                if origin is not None:
                    markers.append(_ray(header, np.array(origin), np.array(direction)))
        self.publisher.publish(MarkerArray(markers=markers))


def _marker(header: Header, name: str, lifetime: Duration, **fields: Any) -> Marker:
    return Marker(header=header, ns=name, lifetime=lifetime, color=GREEN, **fields)


def _caption(header: Header, text: str, points: np.ndarray) -> Marker:
    style = dict(type=Marker.TEXT_VIEW_FACING, scale=Vector3(z=TEXT_HEIGHT))
    marker = _marker(header, "gesture", ONE_EVENT, text=text, **style)
    head, neck = points[joints.HEAD], points[joints.NECK]
    marker.pose.position = xyz(head + 2 * (head - neck))  # above the head, however the camera lies
    return marker


def _ray(header: Header, origin: np.ndarray, direction: np.ndarray) -> Marker:
    ends = [xyz(origin), xyz(origin + RAY_LENGTH * direction)]
    shaft_and_head = Vector3(x=BONE_WIDTH, y=3 * BONE_WIDTH, z=5 * BONE_WIDTH)
    return _marker(
        header, "pointing", ONE_EVENT, type=Marker.ARROW, points=ends, scale=shaft_and_head
    )
