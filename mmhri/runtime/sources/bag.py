"""Bags recorded by the RealSense SDK, read without the SDK."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Generator, Iterable, Iterator

import cv2
import numpy as np

from mmhri.runtime.alignment import DepthAligner
from mmhri.runtime.errors import InputError, require
from mmhri.runtime.files import PathLike, blamed_on, to_metres
from mmhri.runtime.frames import Frame, Intrinsics

BAG_SUFFIXES = {".bag"}
FARTHEST_PAIR = 0.1  # seconds between a colour frame and its depth
TO_BGR = dict(rgb8=cv2.COLOR_RGB2BGR, rgba8=cv2.COLOR_RGBA2BGR, bgra8=cv2.COLOR_BGRA2BGR, bgr8=None)


def _pixels(image: Any, dtype: str) -> np.ndarray:
    return image.data.view(dtype).reshape(image.height, image.width, -1)


def _color(image: Any) -> np.ndarray:
    if image.encoding not in TO_BGR:
        raise InputError(f"expected colour as {', '.join(TO_BGR)}, got {image.encoding}")
    pixels, conversion = _pixels(image, "u1"), TO_BGR[image.encoding]
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _lens(info: Any) -> tuple[Intrinsics, tuple[int, int]]:
    return Intrinsics(*info.K[[0, 4, 2, 5]].tolist()), (info.width, info.height)


def _placement(transform: Any) -> np.ndarray:
    """Give the (4, 4) map from the device's reference frame to one stream's."""
    turn, shift, matrix = transform.rotation, transform.translation, np.eye(4)
    axis = np.array([turn.x, turn.y, turn.z])
    sine = float(np.linalg.norm(axis))
    matrix[:3, :3] = cv2.Rodrigues(axis * 2 * np.arctan2(sine, turn.w) / max(sine, 1e-12))[0]
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix


def nearest_pairs(
    messages: Iterable[tuple[float, bool, Any]],
) -> Iterator[tuple[float, Any, Any | None]]:
    """Turn (time, is depth, message) in time order into (time, colour, nearest depth or None)."""
    waiting: list[tuple[float, Any]] = []
    depths: list[tuple[float, Any]] = []

    def paired(time: float, color: Any) -> tuple[float, Any, Any | None]:
        near = [each for each in depths if abs(each[0] - time) <= FARTHEST_PAIR]
        return time, color, min(near, key=lambda each: abs(each[0] - time), default=(0, None))[1]

    for time, is_depth, message in messages:
        if is_depth:
            depths = [*depths[-1:], (time, message)]
        while waiting and (is_depth or time - waiting[0][0] > FARTHEST_PAIR):
            yield paired(*waiting.pop(0))
        if not is_depth:
            waiting.append((time, message))
    yield from (paired(*each) for each in waiting)


def _frames(reader: Any) -> Iterator[Frame]:
    def topics(pattern: str) -> list:
        return [c for c in reader.connections if re.fullmatch(f"/device_0/.*/{pattern}", c.topic)]

    def first(pattern: str) -> Any:
        for connection, _, raw in reader.messages(topics(pattern)) if topics(pattern) else ():
            return reader.deserialize(raw, connection.msgtype)
        raise InputError(f"not a RealSense recording with colour: it has no topic {pattern}")

    lens, size = _lens(first("Color_0/info/camera_info"))
    if topics("Depth_0/image/data"):
        color_at, depth_at = (_placement(first(f"{s}_0/tf/\\d+")) for s in ("Color", "Depth"))
        move, scale = color_at @ np.linalg.inv(depth_at), first("Depth[ _]Units/value").data
        depth_camera = _lens(first("Depth_0/info/camera_info"))
        align = DepthAligner(*depth_camera, lens, size, move[:3, :3], move[:3, 3])
    first("Color_0/image/data")
    messages = (
        (nanoseconds / 1e9, "Depth_0" in c.topic, reader.deserialize(raw, c.msgtype))
        for c, nanoseconds, raw in reader.messages(topics("(Color|Depth)_0/image/data"))
    )
    start = None
    for time, color, depth in nearest_pairs(messages):
        start = time if start is None else start
        metres = None if depth is None else align(to_metres(_pixels(depth, "<u2"), scale))
        yield Frame(_color(color), time - start, metres, lens)


def bag_frames(path: PathLike) -> Generator[Frame, None, None]:
    require("rosbags", "bags", f"{path}: reading a bag")
    from rosbags.highlevel import AnyReader, AnyReaderError
    from rosbags.rosbag1 import ReaderError

    try:
        with blamed_on(path, "a readable bag"), AnyReader([Path(path)]) as reader:
            yield from _frames(reader)
    except (AnyReaderError, ReaderError) as error:
        raise InputError(f"{path}: not a readable bag: {error}") from error
