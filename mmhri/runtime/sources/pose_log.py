"""Replaying what ``mmhri run --poses`` wrote."""

from __future__ import annotations

import json
import logging
from pathlib import Path
from typing import Any, Generator, Iterator

import numpy as np

from mmhri import MAX_SIDE
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, read_lines
from mmhri.runtime.frames import SkeletonFrame
from mmhri.runtime.gestures.hand_features import NO_HANDS
from mmhri.runtime.people.hands_features import FEATURES
from mmhri.runtime.poses import Hand, Person, Pose
from mmhri.runtime.results import LoggedFrame, Result
from mmhri.runtime.sources.health import LOST, OK, STATES

LINE_START = '{"source":'


def is_pose_log(path: Path) -> bool:
    """A log may have any name, since ``--poses`` takes any."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        starts_as_one = file.read(len(LINE_START)) == LINE_START.encode()
    return starts_as_one or path.suffix.lower() in (".jsonl", ".ndjson")


def pose_log_length(path: PathLike) -> int:
    return sum(1 for _ in read_lines(path))


def pose_log_frames(path: PathLike) -> Generator[LoggedFrame, None, None]:
    """Give each pose line. A new stream begins where the source changes or frames count anew."""
    source, next_frame = None, 0
    for number, record in _pose_records(path):
        with blamed_on(f"{path}: line {number}", "a pose line"):
            result, name = _result(record), str(record["source"])
        # The line that says "lost" repeats the number of the last frame, or has 0 before any.
        lost = result.camera == LOST
        first = name != source or result.frame + lost < next_frame
        source = name
        next_frame = (0 if first else next_frame) if lost else result.frame + 1
        yield LoggedFrame(name, result, first, states_mirroring="mirrored" in record)
    if source is None:
        raise InputError(f"{path}: holds no pose lines; they are what --poses writes")


def _pose_records(path: PathLike) -> Iterator[tuple[int, Any]]:
    """Pass over event lines, which standard output mixes in, and lines that a power cut broke."""
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        with blamed_on(f"{path}: line {number}", "a pose line"):
            try:
                record = json.loads(line)
            except json.JSONDecodeError:
                if not _is_cut_short(line.rstrip()):
                    raise
                logging.getLogger("mmhri").warning("%s: line %d is cut short", path, number)
                continue
            is_event = "type" in record
        if not is_event:
            yield number, record


def _is_cut_short(line: str) -> bool:
    return LINE_START.startswith(line[: len(LINE_START)]) and line.count("{") > line.count("}")


def _result(record: dict) -> Result:
    """Fields that older logs lack take their defaults."""
    time = float(_array(record["time"], ()))
    camera, size = record.get("camera", OK), record.get("size")
    if camera not in STATES:
        raise ValueError(f"its camera is {camera!r}")
    if size is not None and not all(isinstance(n, int) and 0 < n <= MAX_SIDE for n in size):
        raise ValueError(f"its size is {size}")
    people = [_person(each) for each in record.get("people", ())]
    given = record.get("skeleton")
    return Result(
        int(_array(record["frame"], ())),
        time,
        _pose(record, people),
        people=people,
        camera=camera,
        size=None if size is None else (size[0], size[1]),
        mirrored=bool(record.get("mirrored")),
        repeated=bool(record.get("repeated")),
        skeleton=None if given is None else _skeleton(given, time),
    )


def _array(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = np.array(values, np.float64)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"expected finite numbers of shape {shape}, got {str(values)[:40]}")
    return array


def _optional(values: Any, shape: tuple[int, ...] = ()) -> Any:
    if values is None:
        return None
    return _array(values, shape) if shape else float(_array(values, ()))


def _pose(fields: dict | None, people: list[Person]) -> Pose | None:
    if fields is None or fields["person"] is None:
        return None
    hands = fields.get("hands", {})
    return Pose(
        int(_array(fields["person"], ())),
        _optional(fields["keypoints"], (10, 3)),
        _optional(fields["keypoints_3d"], (10, 3)),
        _optional(fields["box"], (4,)),
        _optional(fields.get("facing")),
        people,
        {side: _hand(hands.get(side)) for side in ("left", "right")},
        _pose(fields.get("challenger"), people),
    )


def _person(fields: dict) -> Person:
    facing, distance = float(_array(fields["facing"], ())), _optional(fields["distance"])
    return Person(int(_array(fields["person"], ())), _array(fields["box"], (4,)), facing, distance)


def _hand(fields: dict | None) -> Hand | None:
    if fields is None:
        return None
    features = _optional(fields.get("features"), (len(FEATURES),))
    return Hand(fields["shape"], float(fields["score"]), _array(fields["box"], (4,)), features)


def _skeleton(fields: dict, time: float) -> SkeletonFrame:
    keypoints = _array(fields["keypoints"], (10, 4)).astype(np.float32)
    hands = _optional(fields["hands"], NO_HANDS.shape)
    return SkeletonFrame(keypoints, time, None if hands is None else hands.astype(np.float32))
