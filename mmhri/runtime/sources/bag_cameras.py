"""Finding a bag's colour and depth, and how to put the depth into the colour's view."""

from __future__ import annotations

import re
from contextlib import closing
from typing import Any, Callable, NamedTuple

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Intrinsics
from mmhri.runtime.sources.alignment import DepthAligner
from mmhri.runtime.sources.ros_messages import DEPTHS, camera_of, depth_of, encoding_of, matrix_of

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFOS, TRANSFORMS = ("sensor_msgs/msg/CameraInfo",), ("tf2_msgs/msg/TFMessage",)
SDK_PREFIX = "/device_0/"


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

    color = first("Color_0/image/data")[0]
    if not any(c.topic.endswith("Depth_0/image/data") for c in reader.connections):
        return Cameras(color)
    streams = ("Color_0", "Depth_0")
    lens, depth_lens = (camera_of(first(f"{name}/info/camera_info")[1]) for name in streams)
    color_at, depth_at = (matrix_of(first(f"{name}/tf/\\d+")[1]) for name in streams)
    move, scale = color_at @ np.linalg.inv(depth_at), first("Depth[ _]Units/value")[1].data
    align = DepthAligner(*depth_lens, *lens, move[:3, :3], move[:3, 3])
    return Cameras(
        color, first("Depth_0/image/data")[0], lambda m: align(depth_of(m, scale)), lens[0]
    )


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


def ros_cameras(reader: Any, color_topic: str | None, depth_topic: str | None) -> Cameras:
    """For bags that ROS recorded. A ``depth_topic`` of ``none`` leaves the depth out."""
    images = _first_messages(reader, lambda connection: connection.msgtype in IMAGES)
    depths = {
        t: m for t, m in images.items() if encoding_of(m) in DEPTHS or "depth" in t.split("/")
    }
    colors = {topic: image for topic, image in images.items() if topic not in depths}
    depths = {t: m for t, m in depths.items() if not re.search(r"infra|/ir/|confidence", t)}

    def raw(topic: str) -> bool:
        return not hasattr(images[topic], "format")

    color = _chosen(
        "color",
        images if color_topic else colors,
        color_topic,
        lambda t: encoding_of(images[t]) != "mono8",
        raw,
    )
    if depth_topic == "none" or not (depths or depth_topic):
        return Cameras(color)
    frame = _frame_of(images[color])
    depth = _chosen(
        "depth",
        images if depth_topic else depths,
        depth_topic,
        lambda t: _frame_of(images[t]) == frame,
        raw,
    )
    infos = _first_messages(reader, lambda connection: connection.msgtype in INFOS)
    color_info, depth_info = (_info_for(topic, images[topic], infos) for topic in (color, depth))
    without = "; --depth-topic none runs without depth"
    if color_info is None:
        raise InputError(f"has depth but no camera info for {color}{without}")
    lens, size = camera_of(color_info)
    depth_frame = _frame_of(images[depth])
    if depth_frame == frame and (depth_info is None or camera_of(depth_info) == (lens, size)):
        return Cameras(color, depth, depth_of, lens)
    # Two unnamed frames with different lenses say nothing about where the cameras are.
    move = _static_move(reader, depth_frame, frame) if frame else None
    if move is None or depth_info is None:
        missing = f"transform from {depth_frame!r} to {frame!r}" if move is None else "camera info"
        raise InputError(f"{depth} is not aligned to {color}, and has no {missing}{without}")
    align = DepthAligner(*camera_of(depth_info), lens, size, move[:3, :3], move[:3, 3])
    return Cameras(color, depth, lambda message: align(depth_of(message)), lens)
