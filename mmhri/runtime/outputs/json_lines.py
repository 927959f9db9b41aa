"""Results as JSON Lines."""

from __future__ import annotations

import json
import os
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import IO, Callable, Iterator

import numpy as np

from mmhri.runtime.events import Event
from mmhri.runtime.files import PathLike, atomic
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


@contextmanager
def json_lines(path: PathLike, live: bool = False) -> Iterator[Callable[[dict], None]]:
    """Give a function that writes and flushes one line. ``-`` is standard output.

    A file appears when it is complete. A live source has no end, so its file grows in place, and
    is first touched when there is a line for it.
    """
    special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    with ExitStack() as stack:
        file: IO[str] | None = sys.stdout if path == "-" else None
        target = path if file or live or special else stack.enter_context(atomic(path))

        def opened() -> IO[str]:
            nonlocal file
            if file is None:
                os.makedirs(os.path.dirname(os.path.abspath(target)), exist_ok=True)
                file = stack.enter_context(open(target, "w", encoding="utf-8"))
            return file

        def write(record: dict) -> None:
            opened().write(json.dumps(record, allow_nan=False) + "\n")
            opened().flush()

        yield write
        opened()
