"""Events and people as ``mmhri_msgs``."""

from __future__ import annotations

import math

from geometry_msgs.msg import Vector3
from mmhri_msgs import msg
from rclpy.node import Node
from std_msgs.msg import Header

from mmhri.runtime.events import Event
from mmhri.runtime.outputs.ros.common import (
    EVENT_QUEUE,
    STATE_QUEUE,
    Stamped,
    body_id,
    is_heard,
    shifted,
    xyz,
)
from mmhri.runtime.poses import Person, Pose


class TypedOutput:
    def __init__(self, node: Node) -> None:
        self.events = node.create_publisher(msg.Event, "~/events", EVENT_QUEUE)
        self.people = node.create_publisher(msg.People, "~/people", STATE_QUEUE)

    def publish(self, stamped: Stamped) -> None:
        header, result, pose = stamped.header, stamped.result, stamped.result.pose
        for event in result.events:
            self.events.publish(_event(header, event))
        if is_heard(self.people):
            people = [_person(person, pose) for person in result.people]
            interactor = 0 if pose is None else pose.person
            self.people.publish(
                msg.People(
                    header=header, camera=result.camera, interactor=interactor, people=people
                )
            )


def _event(header: Header, event: Event) -> msg.Event:
    fields = vars(event)  # each type of event has only some of the message's
    texts = ("type", "label", "hand", "reason", "role", "object_label")
    message = msg.Event(
        header=header,
        score=float(event.score),
        person=event.person or 0,
        direction=xyz(fields.get("direction"), Vector3),
        origin=xyz(fields.get("origin")),
        object=[float(value) for value in fields.get("object") or ()],
        object_3d=xyz(fields.get("object_3d")),
        **{name: fields.get(name) or "" for name in texts},
    )
    if "start" in fields:
        message.start = shifted(header.stamp, fields["start"] - event.time)
    return message


def _person(person: Person, pose: Pose | None) -> msg.Person:
    message = msg.Person(
        person=person.person,
        body=body_id(person.person),
        box=person.box.tolist(),
        facing=person.facing,
        distance=math.nan if person.distance is None else person.distance,
    )
    if pose is None or pose.person != person.person:
        return message
    if pose.keypoints is not None:
        message.keypoints = [xyz(joint) for joint in pose.keypoints.tolist()]
    if pose.keypoints_3d is not None:
        message.keypoints_3d = [xyz(joint) for joint in pose.keypoints_3d.tolist()]
    message.hands = [
        msg.Hand(side=side, shape=hand.shape or "", score=hand.score, box=hand.box.tolist())
        for side, hand in pose.hands.items()
        if hand is not None
    ]
    return message
