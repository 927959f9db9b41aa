"""People as ROS4HRI's bodies: REP 155, https://www.ros.org/reps/rep-0155.html."""

from __future__ import annotations

import numpy as np
from hri_msgs.msg import (
    Gesture,
    IdsList,
    NormalizedPointOfInterest2D,
    NormalizedRegionOfInterest2D,
    Skeleton2D,
)
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image

from mmhri.runtime.outputs.ros.common import (
    EVENT_QUEUE,
    STATE_QUEUE,
    Stamped,
    body_id,
    image_message,
    is_heard,
)
from mmhri.runtime.people import joints
from mmhri.runtime.people.presence import GONE_AFTER
from mmhri.runtime.poses import Person

NAMESPACE = "/humans/bodies"
# Some releases of libhri subscribe to a body's pictures as latched, and would get nothing else.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
GESTURES = dict(
    raise_left=Gesture.LEFT_HAND_RAISED,
    raise_right=Gesture.RIGHT_HAND_RAISED,
    cross_hands=Gesture.ARMS_CROSSED,
    wave=Gesture.WAVING,
)
# Where each of our joints goes among OpenPose's 18.
OPENPOSE_INDICES = [
    getattr(Skeleton2D, "NOSE" if name == "head" else name.upper()) for name in joints.NAMES
]


class BodiesOutput:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.tracked = node.create_publisher(IdsList, f"{NAMESPACE}/tracked", STATE_QUEUE)
        self.bodies: dict[int, _Body] = {}

    def publish(self, stamped: Stamped) -> None:
        result = stamped.result
        for person in result.people:
            if person.person not in self.bodies:
                self.bodies[person.person] = _Body(self.node, body_id(person.person))
            self.bodies[person.person].publish(stamped, person)
        ids = [body_id(person.person) for person in result.people]
        self.tracked.publish(IdsList(header=stamped.header, ids=ids))
        # Somebody who is hidden for a moment keeps their topics, and so their subscribers.
        for number, body in list(self.bodies.items()):
            if abs(result.time - body.seen_at) > GONE_AFTER:
                self.bodies.pop(number).close()


class _Body:
    def __init__(self, node: Node, name: str) -> None:
        self.node, self.seen_at = node, 0.0
        create, prefix = node.create_publisher, f"{NAMESPACE}/{name}"
        self.roi = create(NormalizedRegionOfInterest2D, f"{prefix}/roi", LATCHED)
        self.cropped = create(Image, f"{prefix}/cropped", LATCHED)
        self.skeleton = create(Skeleton2D, f"{prefix}/skeleton2d", STATE_QUEUE)
        self.gesture = create(Gesture, f"{prefix}/gesture", EVENT_QUEUE)

    def close(self) -> None:
        for publisher in (self.roi, self.cropped, self.skeleton, self.gesture):
            self.node.destroy_publisher(publisher)

    def publish(self, stamped: Stamped, person: Person) -> None:
        header, result, pose = stamped.header, stamped.result, stamped.result.pose
        self.seen_at = result.time
        for event in result.events:
            if event.type == "gesture" and event.person == person.person:
                known_as = GESTURES.get(event.label, Gesture.OTHER)
                self.gesture.publish(Gesture(header=header, gesture=known_as))
        if stamped.color is None:
            return
        size = np.array(result.size)
        if is_heard(self.roi):
            xmin, ymin, xmax, ymax = (person.box / np.tile(size, 2)).clip(0, 1).tolist()
            corners = dict(xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax)
            self.roi.publish(NormalizedRegionOfInterest2D(header=header, c=1.0, **corners))
        if is_heard(self.cropped):
            left, top, right, bottom = person.box.clip(0).astype(int)
            crop = stamped.color[top : bottom + 1, left : right + 1]
            self.cropped.publish(image_message(header, crop))
        keypoints = pose.keypoints if pose is not None and pose.person == person.person else None
        if keypoints is not None and is_heard(self.skeleton):
            self.skeleton.publish(Skeleton2D(header=header, skeleton=_openpose(keypoints, size)))


def _openpose(keypoints: np.ndarray, size: np.ndarray) -> list[NormalizedPointOfInterest2D]:
    """Joints that we do not find, or that lie outside the picture, have no confidence."""
    xy = keypoints[:, :2] / size
    inside = ((xy >= 0) & (xy <= 1)).all(axis=1)
    points = np.zeros((18, 3))
    points[OPENPOSE_INDICES] = np.column_stack([xy, keypoints[:, 2] * inside]).clip(0, 1)
    return [NormalizedPointOfInterest2D(x=x, y=y, c=c) for x, y, c in points.tolist()]
