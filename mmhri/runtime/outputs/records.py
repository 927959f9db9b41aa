"""Results as dictionaries that JSON can hold. ``sources.pose_log`` reads pose records back."""

from __future__ import annotations

import json
from dataclasses import asdict

import numpy as np

from mmhri.runtime.events import Event, GestureEvent
from mmhri.runtime.interactions.detector import Interaction
from mmhri.runtime.people.conversions import (
    BOX_PIXELS,
    METRES,
    SCORE,
    SECONDS,
    rounded,
    rounded_person,
    rounded_pose,
)
from mmhri.runtime.poses import Hand, Person, Pose
from mmhri.runtime.results import Result


def to_json(item: Event | Result, source: str = "") -> str:
    """Give an event's line or a result's pose line, as ``mmhri run`` writes them."""
    record = event_record(source, item) if isinstance(item, Event) else pose_record(source, item)
    return json.dumps(record, allow_nan=False)


def event_record(source: str, event: Event) -> dict:
    record = dict(source=source, **asdict(event))
    record.update(time=rounded(event.time, SECONDS), score=rounded(event.score, SCORE))
    if isinstance(event, GestureEvent):
        record["start"] = rounded(event.start, SECONDS)
        for name in ("direction", "origin"):
            record[name] = record[name] and [rounded(value, METRES) for value in record[name]]
    return record


def pose_record(source: str, result: Result) -> dict:
    pose = result.pose and rounded_pose(result.pose)
    record = dict(
        source=source,
        frame=result.frame,
        time=rounded(result.time, SECONDS),
        **_pose_fields(pose),
        challenger=pose and pose.challenger and _pose_fields(pose.challenger),
        people=[_person_fields(rounded_person(person)) for person in result.people],
        scores={label: rounded(score, SCORE) for label, score in result.scores.items()},
        camera=result.camera,
        size=result.size and list(result.size),
        mirrored=result.mirrored,
        repeated=result.repeated,
    )
    if result.skeleton is not None:
        given = result.skeleton
        record["skeleton"] = dict(keypoints=_listed(given.keypoints), hands=_listed(given.hands))
    return record


def _listed(values: np.ndarray | None) -> list | None:
    return None if values is None else values.tolist()


def _pose_fields(pose: Pose | None) -> dict:
    return dict(
        person=pose and pose.person,
        box=pose and _listed(pose.box),
        keypoints=pose and _listed(pose.keypoints),
        keypoints_3d=pose and _listed(pose.keypoints_3d),
        facing=pose and pose.facing,
        hands={side: pose and _hand_fields(pose.hands[side]) for side in ("left", "right")},
    )


def _hand_fields(hand: Hand | None) -> dict | None:
    if hand is None:
        return None
    return dict(vars(hand), box=_listed(hand.box), features=_listed(hand.features))


def _person_fields(person: Person) -> dict:
    return dict(vars(person), box=_listed(person.box))


def hoi_record(source: str, frame: int, interactions: list[Interaction]) -> dict:
    listed = [
        {
            **vars(each),
            "human": _listed(rounded(each.human, BOX_PIXELS)),
            "object": _listed(rounded(each.object, BOX_PIXELS)),
            "score": float(f"{each.score:.4g}"),
        }
        for each in interactions
    ]
    return dict(source=source, frame=frame, interactions=listed)


def training_record(source: str, interactions: list[Interaction], labelled_by: str) -> dict:
    return dict(hoi_record(source, 0, interactions), labelled_by=labelled_by)
