"""Video files, network streams and plain cameras."""

from __future__ import annotations

import os
import time
from typing import Any, Generator

import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike
from mmhri.runtime.frames import Frame

STREAM_TIMEOUT = 10.0  # seconds
QUARTER_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def _upright(picture: Any, stream: Any) -> np.ndarray:
    color = picture.to_ndarray(format="bgr24")
    # PyAV 12, the last for Python 3.8, has the rotation on the stream.
    older = getattr(stream, "side_data", {}).get("DISPLAYMATRIX", 0)
    turns = round(getattr(picture, "rotation", older) / 90) % 4
    return cv2.rotate(color, QUARTER_TURNS[turns]) if turns else color


def _decode(url: str, name: PathLike, timeout: float | None) -> Generator[Frame, None, None]:
    import av

    # Before PyAV 19, a title that is not UTF-8 is an error unless it is told otherwise.
    lenient: dict = {} if int(av.__version__.split(".")[0]) >= 19 else {"metadata_errors": "ignore"}
    count = packets = 0
    try:
        with av.open(url, timeout=timeout, **lenient) as container:
            if not container.streams.video or container.format.name == "tty":
                raise InputError(f"{name}: not a readable video: it holds no pictures")
            stream, start = container.streams.video[0], None
            stream.thread_type = (
                "SLICE" if timeout else "AUTO"
            )  # decoding frames at once adds delay
            for packet in container.demux(stream):
                packets += packet.size > 0
                for picture in packet.decode():
                    untimed = picture.pts is None
                    seconds = count / (stream.guessed_rate or 30) if untimed else picture.time
                    start = seconds if start is None else start
                    yield Frame(_upright(picture, stream), float(seconds - start))
                    count += 1
            if timeout and count and container.duration is None:
                raise InputError(f"{name}: the stream broke off")
            # Only MP4's index is exact; other containers estimate their length.
            if "mp4" in container.format.name and packets < stream.frames - 1:
                raise InputError(f"{name}: cut short: it has {packets} of {stream.frames} frames")
    except av.FFmpegError as error:
        where = f"damaged after frame {count}" if count else "not a readable video"
        raise InputError(f"{name}: {where}: {error.strerror}") from None
    if not count:
        raise InputError(f"{name}: not a readable video: it holds no frames")


def video_frames(path: PathLike) -> Generator[Frame, None, None]:
    # FFmpeg would take the start of a relative name with a colon in it for a protocol.
    return _decode(os.path.abspath(path), path, None)


def stream_frames(url: str, name: str) -> Generator[Frame, None, None]:
    return _decode(url, name, STREAM_TIMEOUT)


def camera_frames(index: int) -> Generator[Frame, None, None]:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    camera, start = cv2.VideoCapture(index), None
    try:
        if not camera.isOpened():
            raise InputError(f"{index}: no such file, and no camera with this index can be opened")
        while True:
            delivered, color = camera.read()
            if not delivered:
                raise InputError(f"{index}: the camera stopped giving frames")
            now = time.monotonic()
            start = now if start is None else start
            yield Frame(color, now - start)
    finally:
        camera.release()
