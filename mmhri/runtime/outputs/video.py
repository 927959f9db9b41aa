"""Writing drawn frames as a video."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, Iterator

import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, atomic

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
VIDEO_CLOCK = 1000  # ticks a second
BACKLOG = 3  # frames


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
        import av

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
    import av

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
