"""Results as dictionaries that JSON can hold."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np

from mmhri.runtime.events import Event
from mmhri.runtime.interactions.detector import Interaction
from mmhri.runtime.pipeline import Result


def rounded(values: np.ndarray | None, decimals: int) -> list | None:
    return None if values is None else np.round(values.astype(np.float64), decimals).tolist()


def event_record(source: str, event: Event) -> dict:
    return {
        "source": source,
        **asdict(event),
        "time": round(event.time, 4),
        "score": round(event.score, 3),
    }


def pose_record(source: str, result: Result) -> dict:
    pose = result.pose
    return dict(
        source=source,
        frame=result.frame,
        time=round(result.time, 4),
        person=pose and pose.person,
        box=pose and rounded(pose.box, 1),
        keypoints=pose and rounded(pose.keypoints, 2),
        keypoints_3d=pose and rounded(pose.keypoints_3d, 3),
        scores={label: round(score, 3) for label, score in result.scores.items()},
    )


def hoi_record(source: str, frame: int, interactions: list[Interaction]) -> dict:
    listed = [
        {
            **vars(each),
            "human": rounded(each.human, 1),
            "object": rounded(each.object, 1),
            "score": float(f"{each.score:.4g}"),
        }
        for each in interactions
    ]
    return dict(source=source, frame=frame, interactions=listed)


def training_record(source: str, interactions: list[Interaction], labelled_by: str) -> dict:
    return dict(hoi_record(source, 0, interactions), labelled_by=labelled_by)
