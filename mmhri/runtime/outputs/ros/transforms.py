"""The interactor's body as TF frames, named and turned as in REP 155."""

from __future__ import annotations

import cv2
import numpy as np
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from mmhri.runtime.outputs.ros.common import EVENT_QUEUE, Stamped, body_id, is_heard, xyz
from mmhri.runtime.people import joints

LINKS = dict(
    head=joints.HEAD,
    torso=joints.NECK,
    l_shoulder=joints.LEFT_SHOULDER,
    r_shoulder=joints.RIGHT_SHOULDER,
    l_elbow=joints.LEFT_ELBOW,
    r_elbow=joints.RIGHT_ELBOW,
    l_wrist=joints.LEFT_WRIST,
    r_wrist=joints.RIGHT_WRIST,
    l_hip=joints.LEFT_HIP,
    r_hip=joints.RIGHT_HIP,
)


class TransformOutput:
    def __init__(self, node: Node) -> None:
        self.publisher = node.create_publisher(TFMessage, "/tf", EVENT_QUEUE)
        # One frame whose name never changes, to look at or to follow. Each node has its own.
        self.interactor = f"{node.get_fully_qualified_name().strip('/')}_interactor"

    def publish(self, stamped: Stamped) -> None:
        header, pose = stamped.header, stamped.result.pose
        if pose is None or pose.keypoints_3d is None:
            return
        if not header.frame_id or not is_heard(self.publisher):
            return
        origin = pose.keypoints_3d[joints.HIPS].mean(axis=0)
        axes = _body_axes(pose.keypoints_3d, origin)
        if axes is None:
            return
        name = body_id(pose.person)
        root, body = f"body_{name}", Transform(translation=xyz(origin, Vector3))
        body.rotation = _quaternion(axes)
        transforms = [
            TransformStamped(header=header, child_frame_id=child, transform=body)
            for child in (root, self.interactor)
        ]
        in_body = Header(stamp=header.stamp, frame_id=root)
        offsets = ((pose.keypoints_3d - origin) @ axes).tolist()
        for link, joint in LINKS.items():
            shift = Transform(translation=xyz(offsets[joint], Vector3))
            transforms.append(
                TransformStamped(header=in_body, child_frame_id=f"{link}_{name}", transform=shift)
            )
        self.publisher.publish(TFMessage(transforms=transforms))


def _body_axes(points: np.ndarray, hips: np.ndarray) -> np.ndarray | None:
    """Give forward, left and up as a matrix's columns. None if the torso has no extent."""
    up = points[joints.NECK] - hips
    forward = np.cross(points[joints.LEFT_SHOULDER] - points[joints.RIGHT_SHOULDER], up)
    if not forward.any():
        return None
    axes = np.column_stack([forward, np.cross(up, forward), up])
    return axes / np.linalg.norm(axes, axis=0)


def _quaternion(rotation: np.ndarray) -> Quaternion:
    axis_times_angle = cv2.Rodrigues(rotation)[0].ravel()
    angle = float(np.linalg.norm(axis_times_angle))
    x, y, z = (axis_times_angle * np.sin(angle / 2) / max(angle, 1e-12)).tolist()
    return Quaternion(x=x, y=y, z=z, w=float(np.cos(angle / 2)))
