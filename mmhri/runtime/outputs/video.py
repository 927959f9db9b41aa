"""Writing drawn frames as a video."""

from __future__ import annotations

import logging
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any, Iterator

import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, atomic, writing

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
COMMENT = "Annotated by mmhri"  # tells such a video from a user's own
VIDEO_CLOCK = 1000  # ticks a second
BACKLOG = 3  # frames
# Each quarter of a second goes to the file as a piece that is complete in itself.
LIVE_MP4 = {"movflags": "empty_moov+default_base_moof", "frag_duration": "250000"}  # microseconds
LIVE_MATROSKA = {"cluster_time_limit": "250"}  # milliseconds


def _set_aside(path: Path) -> None:
    """Keep the video of an earlier live run, which cannot be made again, under the next number."""
    if path.is_file() and path.stat().st_size:
        numbered = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
        free = next(name for name in numbered if not name.exists())
        path.rename(free)
        logging.getLogger("mmhri").warning("%s: the earlier video is now %s", path, free.name)


class VideoWriter:
    """Encodes H.264 on a thread of its own, at the frames' times and at the size of the first.

    The file is first touched when there is a frame for it.
    """

    def __init__(self, path: Path, live: bool) -> None:
        self.path, self.live = path, live
        self.container: Any = None
        self.stream: Any = None
        self.last_tick, self.offset = -1, 0
        self.encoder = ThreadPoolExecutor(1)
        self.pending: deque[Future] = deque()

    def write(self, color: np.ndarray, time: float) -> None:
        """The picture must not change afterwards."""
        self.pending.append(self.encoder.submit(self._encode, color, time))
        self._wait(leaving=BACKLOG)

    def close(self) -> None:
        self.encoder.shutdown()
        with ExitStack() as stack:
            if self.container is not None:
                stack.callback(self.container.close)
            self._wait(leaving=0)
            if self.stream is not None:
                self.container.mux(self.stream.encode())

    def _wait(self, leaving: int) -> None:
        while len(self.pending) > leaving:
            self.pending.popleft().result()

    def _open(self, height: int, width: int) -> None:
        import av

        codec_options, options = {"preset": "veryfast"}, {}
        if self.live:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            _set_aside(self.path)
            codec_options["tune"] = "zerolatency"  # or x264 holds back dozens of frames
            pieces = LIVE_MATROSKA if self.path.suffix.lower() == ".mkv" else LIVE_MP4
            options = dict(pieces, flush_packets="1")
        self.container = av.open(str(self.path), "w", container_options=options)
        self.container.metadata["comment"] = COMMENT
        self.stream = self.container.add_stream("libx264", 30, options=codec_options)
        codec = self.stream.codec_context
        codec.height, codec.width = height + height % 2, width + width % 2  # H.264 needs even sides
        codec.time_base = Fraction(1, VIDEO_CLOCK)

    def _encode(self, color: np.ndarray, time: float) -> None:
        import av

        if self.stream is None:
            self._open(*color.shape[:2])
        tick = round(time * VIDEO_CLOCK)
        if tick + self.offset <= self.last_tick:  # a new source, or a clock that ran backwards
            self.offset = self.last_tick + VIDEO_CLOCK // 30 - tick
        picture = av.VideoFrame.from_ndarray(self._fitted(color), format="bgr24")
        picture.pts = self.last_tick = tick + self.offset
        picture.time_base = Fraction(1, VIDEO_CLOCK)
        self.container.mux(self.stream.encode(picture))

    def _fitted(self, color: np.ndarray) -> np.ndarray:
        """Scale a picture to fit the video, and fill the rest with black."""
        height, width = self.stream.codec_context.height, self.stream.codec_context.width
        below, right = height - color.shape[0], width - color.shape[1]
        if not (below in (0, 1) and right in (0, 1)):
            scale = min(height / color.shape[0], width / color.shape[1])
            size = [max(int(side * scale), 1) for side in color.shape[1::-1]]
            color = cv2.resize(color, size, interpolation=cv2.INTER_AREA)
            below, right = height - color.shape[0], width - color.shape[1]
        return cv2.copyMakeBorder(color, 0, below, 0, right, cv2.BORDER_CONSTANT)


@contextmanager
def video_file(path: PathLike, live: bool = False) -> Iterator[VideoWriter]:
    """Write a video, which appears when it is complete.

    A live one grows in place instead, and plays up to its last moment however the program ends.
    """
    if not str(path).lower().endswith(VIDEO_SUFFIXES):
        raise InputError(f"{path}: expected a video name that ends in {', '.join(VIDEO_SUFFIXES)}")
    with ExitStack() as stack:
        if live:
            target = Path(os.path.realpath(path))
            stack.enter_context(writing(path, target))
        else:
            target = stack.enter_context(atomic(path))
        with closing(VideoWriter(target, live)) as writer:
            yield writer
        if writer.stream is None and not live:
            raise InputError(f"{path}: there was no frame to write")


def is_drawn_video(path: PathLike) -> bool:
    """Say whether ``video_file`` wrote this."""
    from mmhri.runtime.sources.decoding import decoding

    try:
        with decoding(os.path.abspath(path), path) as decoder:
            tags = {key.lower(): value for key, value in decoder.container.metadata.items()}
    except InputError:
        return False
    return tags.get("comment") == COMMENT
