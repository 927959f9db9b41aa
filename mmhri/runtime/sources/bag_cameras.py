"""Finding a bag's colour and depth, and how to put the depth into the colour's view."""

from __future__ import annotations

import logging
import re
from contextlib import closing
from dataclasses import astuple
from typing import Any, Callable, NamedTuple

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Intrinsics
from mmhri.runtime.sources.alignment import DepthAligner
from mmhri.runtime.sources.ros_messages import (
    COLORS,
    DEPTHS,
    camera_of,
    color_of,
    depth_of,
    encoding_of,
    is_compressed,
    is_rectified,
    matrix_of,
)

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFOS, TRANSFORMS = ("sensor_msgs/msg/CameraInfo",), ("tf2_msgs/msg/TFMessage",)
SDK_PREFIX, SDK_COLOR, SDK_DEPTH = "/device_0/", "Color_0/image/data", "Depth_0/image/data"
# Other things that come as one channel of 16 bits or of floats.
NOT_DEPTH = re.compile(
    r"therm|lwir|flir|lepton|boson|temperature|infra|(?<![a-z])n?ir(?![a-z])|confidence"
    r"|amplitude|intensity|reflec|signal|disparity|noise|segment|label|mask",
    re.IGNORECASE,
)
WITHOUT_DEPTH = "--depth-topic none runs without depth"


class Cameras(NamedTuple):
    """The two topics, and a function from a depth message to metres in the colour's view."""

    color_topic: str
    depth_topic: str | None = None
    metres: Callable[[Any], np.ndarray] = depth_of
    intrinsics: Intrinsics | None = None


def _first_messages(reader: Any, wanted: Callable[[Any], Any]) -> dict[str, Any]:
    found = {}
    for connection in filter(wanted, reader.connections):
        with closing(reader.messages([connection])) as messages:
            for _, _, raw in messages:
                found[connection.topic] = reader.deserialize(raw, connection.msgtype)
                break
    return found


def sdk_cameras(reader: Any) -> Cameras:
    """For the layout that the RealSense SDK records."""

    def first(pattern: str) -> tuple[str, Any]:
        full = f"{SDK_PREFIX}.*/{pattern}"
        for found in _first_messages(reader, lambda c: re.fullmatch(full, c.topic)).items():
            return found
        raise InputError(f"not a RealSense recording with colour: it has no topic {pattern}")

    color = first(SDK_COLOR)[0]
    if not any(connection.topic.endswith(SDK_DEPTH) for connection in reader.connections):
        return Cameras(color)
    lens, size = camera_of(first("Color_0/info/camera_info")[1])
    depth_lens, depth_size = camera_of(first("Depth_0/info/camera_info")[1])
    # Each of these takes a point from the device's own frame to a stream's.
    to_color = matrix_of(first(r"Color_0/tf/\d+")[1])
    to_depth = matrix_of(first(r"Depth_0/tf/\d+")[1])
    move = to_color @ np.linalg.inv(to_depth)
    align = DepthAligner(depth_lens, depth_size, lens, size, move[:3, :3], move[:3, 3])
    scale = first("Depth[ _]Units/value")[1].data
    return Cameras(color, first(SDK_DEPTH)[0], lambda image: align(depth_of(image, scale)), lens)


def _chosen(kind: str, found: dict[str, Any], named: str | None, *preferences: Callable) -> str:
    if named is not None:
        matches = [topic for topic in found if topic.strip("/") == named.strip("/")]
        if not matches:
            raise InputError(f"has no images on {named}; it has {', '.join(found) or 'none'}")
        return matches[0]
    topics = list(found)
    for preferred in preferences:
        topics = list(filter(preferred, topics)) or topics
    if len(topics) != 1:
        listed = f"{' and '.join(topics)}; choose with --{kind}-topic" if topics else "no topic"
        raise InputError(f"has {kind} images on {listed}")
    return topics[0]


def _frame_of(message: Any) -> str:
    return message.header.frame_id.strip("/")


def _info_for(topic: str, image: Any, infos: dict[str, Any]) -> Any | None:
    """Take the camera info that lies beside a topic, or else one in the same frame."""
    beside = [name for name in infos if topic.startswith(name.rpartition("/")[0] + "/")]
    alike = [name for name in infos if _frame_of(infos[name]) == _frame_of(image)]
    nearest = max(beside or alike, key=lambda name: name.count("/"), default=None)
    return None if nearest is None else infos[nearest]


def _static_move(reader: Any, source: str, target: str) -> np.ndarray | None:
    """Give the (4, 4) map between two frames, if /tf_static joins them."""
    parents = {}
    static = [
        c for c in reader.connections if c.topic.endswith("tf_static") and c.msgtype in TRANSFORMS
    ]
    for connection, _, raw in reader.messages(static) if static else ():
        for each in reader.deserialize(raw, connection.msgtype).transforms:
            parents[each.child_frame_id.strip("/")] = _frame_of(each), matrix_of(each.transform)

    def to_root(frame: str) -> tuple[str, np.ndarray]:
        matrix, left = np.eye(4), dict(parents)
        while frame in left:
            frame, step = left.pop(frame)
            matrix = step @ matrix
        return frame, matrix

    (root, up), (other_root, other_up) = to_root(source), to_root(target)
    return np.linalg.inv(other_up) @ up if root == other_root else None


def _is_depth(topic: str, image: Any) -> bool:
    """Thermal and infrared cameras use the same encodings, ``mono16`` above all."""
    encoding = encoding_of(image)
    if NOT_DEPTH.search(topic.lower().rpartition("depth")[2]):
        return False
    if encoding in ("16uc1", "32fc1") or "compressedDepth" in getattr(image, "format", ""):
        return True
    if encoding == "mono16":
        return "depth" in topic.lower()
    return encoding not in COLORS and "depth" in topic.split("/")  # such as a plain "png"


def _color_topic(images: dict[str, Any], named: str | None) -> str:
    colors = {topic: image for topic, image in images.items() if not _is_depth(topic, image)}
    return _chosen(
        "color",
        images if named else colors,
        named,
        lambda topic: encoding_of(images[topic]) not in DEPTHS,
        lambda topic: encoding_of(images[topic]) not in ("mono8", "8uc1"),
        lambda topic: not NOT_DEPTH.search(topic) and "depth" not in topic.split("/"),
        lambda topic: not is_compressed(images[topic]),
    )


def _depth_topic(images: dict[str, Any], named: str | None, color: str) -> str | None:
    if named == "none":
        return None
    depths = {topic: image for topic, image in images.items() if _is_depth(topic, image)}
    if not (depths or named):
        for topic in images.keys() - {color}:
            if encoding_of(images[topic]) == "mono16" and not NOT_DEPTH.search(topic):
                logging.getLogger("mmhri").warning(
                    "%s is mono16, and is left out; if it is depth, give --depth-topic", topic
                )
        return None
    return _chosen(
        "depth",
        images if named else depths,
        named,
        lambda topic: _frame_of(images[topic]) == _frame_of(images[color]),
        lambda topic: not is_compressed(images[topic]),
    )


def _checked_camera(
    topic: str, pixels: np.ndarray, info: Any
) -> tuple[Intrinsics, tuple[int, int]]:
    try:
        lens, size = camera_of(info, is_rectified(topic))
    except InputError as error:
        raise InputError(f"{topic}: {error}; {WITHOUT_DEPTH}") from error
    if size != pixels.shape[1::-1]:
        raise InputError(
            f"the intrinsics in the camera info are for a width and height of {size}, "
            f"but {topic} has {pixels.shape[1::-1]}; {WITHOUT_DEPTH}"
        )
    return lens, size


def ros_cameras(reader: Any, color_topic: str | None, depth_topic: str | None) -> Cameras:
    """For bags that ROS recorded. A ``depth_topic`` of ``none`` leaves the depth out."""
    images = _first_messages(reader, lambda connection: connection.msgtype in IMAGES)
    color = _color_topic(images, color_topic)
    depth = _depth_topic(images, depth_topic, color)
    if depth is None:
        return Cameras(color)
    infos = _first_messages(reader, lambda connection: connection.msgtype in INFOS)
    color_info = _info_for(color, images[color], infos)
    depth_info = _info_for(depth, images[depth], infos)
    if color_info is None:
        raise InputError(f"has depth but no camera info for {color}; {WITHOUT_DEPTH}")
    lens, size = _checked_camera(color, color_of(images[color]), color_info)
    frame, depth_frame = _frame_of(images[color]), _frame_of(images[depth])
    if depth_frame == frame and (depth_info is None or _same_camera(depth_info, color_info)):
        if is_rectified(color) or not is_rectified(depth):
            return Cameras(color, depth, depth_of, lens)
        depth_info = depth_info or color_info  # rectified depth, beside raw colour
        if camera_of(depth_info, rectified=True) == (lens, size):
            return Cameras(color, depth, depth_of, lens)

    # Two unnamed frames with different lenses say nothing about where the cameras are.
    move = _static_move(reader, depth_frame, frame) if frame else None
    if move is None or depth_info is None:
        missing = f"transform from {depth_frame!r} to {frame!r}" if move is None else "camera info"
        raise InputError(
            f"{depth} is not aligned to {color}, and has no {missing}; {WITHOUT_DEPTH}"
        )
    depth_lens, depth_size = _checked_camera(depth, depth_of(images[depth]), depth_info)
    align = DepthAligner(depth_lens, depth_size, lens, size, move[:3, :3], move[:3, 3])
    return Cameras(color, depth, lambda image: align(depth_of(image)), lens)


def _same_camera(info: Any, other: Any) -> bool:
    """A driver that aligns depth gives it the colour's K, and often leaves out D."""
    (lens, size), (other_lens, other_size) = camera_of(info), camera_of(other)
    return size == other_size and astuple(lens)[:4] == astuple(other_lens)[:4]
