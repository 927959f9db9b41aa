"""Writing JSON Lines and video."""

from __future__ import annotations

import json
import os
import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from fractions import Fraction
from typing import IO, Any, Callable, Iterator

import av
import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.events import Event
from mmhri.runtime.files import PathLike, atomic
from mmhri.runtime.interactions import Interaction
from mmhri.runtime.pipeline import Result

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
VIDEO_CLOCK = 1000  # ticks a second
BACKLOG = 3  # frames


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


class VideoWriter:
    """Encodes H.264 on a thread of its own, at the frames' times and at the size of the first."""

    def __init__(self, container: Any) -> None:
        self.container = container
        self.stream: Any = None
        self.last_tick, self.offset = -1, 0
        self.encoder = ThreadPoolExecutor(1)
        self.pending: deque[Future] = deque()

    def write(self, color: np.ndarray, time: float) -> None:
        """The picture must not change afterwards."""
        self.pending.append(self.encoder.submit(self._encode, color, time))
        self.wait(leaving=BACKLOG)

    def wait(self, leaving: int = 0) -> None:
        while len(self.pending) > leaving:
            self.pending.popleft().result()

    def _encode(self, color: np.ndarray, time: float) -> None:
        if self.stream is None:
            self.stream = self.container.add_stream("libx264", 30, options=dict(preset="veryfast"))
            self.stream.height, self.stream.width = (side + side % 2 for side in color.shape[:2])
            self.stream.codec_context.time_base = Fraction(1, VIDEO_CLOCK)
        tick = round(time * VIDEO_CLOCK)
        if tick + self.offset <= self.last_tick:  # a new source, or a clock that ran backwards
            self.offset = self.last_tick + VIDEO_CLOCK // 30 - tick
        picture = av.VideoFrame.from_ndarray(self._fitted(color), format="bgr24")
        picture.pts = self.last_tick = tick + self.offset
        picture.time_base = Fraction(1, VIDEO_CLOCK)
        self.container.mux(self.stream.encode(picture))

    def _fitted(self, color: np.ndarray) -> np.ndarray:
        height, width = self.stream.height, self.stream.width
        scale = min(height / color.shape[0], width / color.shape[1])
        if not 0 <= (scale - 1) * min(height, width) < 2:
            size = [max(int(side * scale), 1) for side in color.shape[1::-1]]
            color = cv2.resize(color, size, interpolation=cv2.INTER_AREA)
        below, right = height - color.shape[0], width - color.shape[1]
        return cv2.copyMakeBorder(color, 0, below, 0, right, cv2.BORDER_CONSTANT)


@contextmanager
def video_file(path: PathLike) -> Iterator[VideoWriter]:
    if not str(path).lower().endswith(VIDEO_SUFFIXES):
        raise InputError(f"{path}: expected a video name that ends in {', '.join(VIDEO_SUFFIXES)}")
    with atomic(path) as scratch, av.open(str(scratch), "w") as container:
        writer = VideoWriter(container)
        with writer.encoder:
            yield writer
            writer.wait()
        if writer.stream is None:
            raise InputError(f"{path}: there was no frame to write")
        container.mux(writer.stream.encode())
