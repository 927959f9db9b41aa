"""Drawing a stream's results on its frames."""

from __future__ import annotations

import cv2
import numpy as np

from mmhri.runtime.events import Event, GestureEvent, InteractionEvent
from mmhri.runtime.frames import Frame, Intrinsics
from mmhri.runtime.outputs.drawing import (
    ACCENT,
    LEFT,
    MIDDLE,
    RIGHT,
    draw_box,
    draw_label,
    draw_skeleton,
    pixel,
    stroke,
)
from mmhri.runtime.people import joints
from mmhri.runtime.poses import FACING, Person, Pose
from mmhri.runtime.results import AnyFrame, Result

EVENT_SECONDS = 1.2
SHOWN_SCORE = 0.1
FACING_COLOR, TURNED_COLOR = (90, 225, 245), (170, 170, 170)
# A source with no picture is drawn on a dark stage, as this camera would see it.
STAGE_SIZE, STAGE_LENS, STAGE_GREY = (640, 480), Intrinsics(500, 500, 320, 240), 40


def _caption(event: Event) -> str:
    if isinstance(event, InteractionEvent):
        return f"{event.type.rpartition('_')[2]}: {event.label} {event.object_label or ''}"
    captions = dict(
        gesture=f"{event.label} {event.score:.2f}",
        gesture_end=f"end: {event.label}",
        presence=f"person {event.person} {event.label}",
        health=f"camera {event.label}",
    )
    return captions[event.type]


def _draw_person(image: np.ndarray, person: Person, is_interactor: bool) -> None:
    """The interactor is green. Others are yellow if they face the camera, and else grey."""
    faces = person.facing >= FACING
    color = ACCENT if is_interactor else FACING_COLOR if faces else TURNED_COLOR
    words = [f"{'interactor' if is_interactor else 'person'} {person.person}"]
    words.append("facing" if faces else "turned away")
    if person.distance is not None:
        words.append(f"{person.distance:.1f} m")
    draw_box(image, person.box, color, stroke(image) if is_interactor else stroke(image) // 2 or 1)
    draw_label(image, ", ".join(words), (person.box[0], person.box[3]), color)


def _draw_pose(image: np.ndarray, pose: Pose) -> None:
    if pose.keypoints is not None:
        draw_skeleton(image, pose.keypoints)
    elif pose.keypoints_3d is not None:
        in_front = np.maximum(pose.keypoints_3d, (-np.inf, -np.inf, 0.1))
        draw_skeleton(image, np.column_stack([STAGE_LENS.project(in_front), np.ones(10)]))
    for side, color in dict(left=LEFT, right=RIGHT).items():
        hand = pose.hands[side]
        if hand is not None:
            draw_box(image, hand.box, color, 1)
        if hand is not None and hand.shape is not None:
            draw_label(image, hand.shape, (hand.box[2], hand.box[1]), color)


def _draw_pointing(image: np.ndarray, event: GestureEvent, result: Result) -> None:
    """Draw an arrow from the wrist, along the part of the direction that lies in the picture."""
    pose = result.pose
    if event.direction is None or pose is None or pose.keypoints is None:
        return
    if pose.person == event.person:
        wrist = pose.keypoints[
            joints.LEFT_WRIST if event.hand == "left" else joints.RIGHT_WRIST, :2
        ]
        direction = np.array(event.direction[:2]) * (-1 if result.mirrored else 1, 1)
        tip = wrist + 1.2 * joints.body_size(pose.keypoints[:, :2]) * direction
        cv2.arrowedLine(image, pixel(wrist), pixel(tip), ACCENT, stroke(image), cv2.LINE_AA)


class Annotator:
    """Draws one source's results. An event stays on the picture long enough to be read."""

    def __init__(self) -> None:
        self.recent: list[Event] = []

    def update(self, frame: AnyFrame | None, result: Result) -> np.ndarray:
        """Give a new BGR picture."""
        if isinstance(frame, Frame):
            image = frame.color.copy()
        else:
            width, height = result.size or STAGE_SIZE
            image = np.full((height, width, 3), STAGE_GREY, np.uint8)
        self._draw_people(image, result)
        self._draw_events(image, result)
        top = 8
        for label in sorted(result.scores, key=result.scores.__getitem__, reverse=True)[:3]:
            if result.scores[label] >= SHOWN_SCORE:
                text = f"{label} {result.scores[label]:.2f}"
                top += 2 + draw_label(image, text, (image.shape[1], top), MIDDLE)
        return image

    @staticmethod
    def _draw_people(image: np.ndarray, result: Result) -> None:
        pose, bottom_left = result.pose, (8, image.shape[0])
        interactor = None if pose is None else pose.person
        if result.camera != "ok":
            draw_label(image, f"camera {result.camera}", bottom_left, RIGHT)
        elif pose is None and not result.people:
            draw_label(image, "nobody", bottom_left, MIDDLE)
        if pose is not None:
            _draw_pose(image, pose)
        if pose is not None and pose.challenger is not None:
            _draw_pose(image, pose.challenger)
        for person in sorted(result.people, key=lambda each: each.person == interactor):
            _draw_person(image, person, person.person == interactor)

    def _draw_events(self, image: np.ndarray, result: Result) -> None:
        self.recent = [e for e in self.recent if 0 <= result.time - e.time < EVENT_SECONDS]
        self.recent += result.events
        top = 8
        for event in reversed(self.recent):
            top += 4 + draw_label(image, _caption(event), (8, top), ACCENT, 2.0)
            if isinstance(event, InteractionEvent) and event.object is not None:
                draw_box(image, np.array(event.object), RIGHT, stroke(image))
            if isinstance(event, GestureEvent) and event.type == "gesture":
                _draw_pointing(image, event, result)
