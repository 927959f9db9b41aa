"""ROS 1 and ROS 2 bags, MCAP files, and RealSense bags, read without ROS or the SDK."""

from __future__ import annotations

from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Generator, Iterator

from mmhri.runtime.errors import InputError, require
from mmhri.runtime.files import PathLike, blamed_on
from mmhri.runtime.frames import Frame
from mmhri.runtime.sources.bag_cameras import SDK_COLOR, SDK_PREFIX, ros_cameras, sdk_cameras
from mmhri.runtime.sources.pairing import nearest_pairs
from mmhri.runtime.sources.realsense import realsense_frames
from mmhri.runtime.sources.ros_messages import color_of

STAMPS_COMPARED = 5


def is_bag(path: Path) -> bool:
    return path.suffix.lower() in (".bag", ".db3", ".mcap") or (path / "metadata.yaml").is_file()


def _timed(reader: Any, topic: str | None, stamped: bool) -> Iterator[tuple[float, Any]]:
    """Date a topic's messages by when they were taken if they say, and else by when they came."""
    connections = [connection for connection in reader.connections if connection.topic == topic]
    for connection, nanoseconds, raw in reader.messages(connections) if connections else ():
        message = reader.deserialize(raw, connection.msgtype)
        stamp = message.header.stamp
        yield (stamp.sec + stamp.nanosec / 1e9 if stamped else nanoseconds / 1e9), message


def _is_stamped(reader: Any, topic: str | None) -> bool:
    """Some drivers leave the stamp at 0, or set it once."""
    stamps = [time for time, _ in islice(_timed(reader, topic, stamped=True), STAMPS_COMPARED)]
    return len(set(stamps)) > 1 if len(stamps) > 1 else all(stamps)


@contextmanager
def _opened(path: PathLike) -> Iterator[Any]:
    require("rosbags", "bags", f"{path}: reading a bag")
    from rosbags import rosbag1, rosbag2
    from rosbags.highlevel import AnyReader, AnyReaderError
    from rosbags.typesys import Stores, get_typestore

    # ROS 2 bags from before Iron hold no message definitions.
    types = None if Path(path).suffix == ".bag" else get_typestore(Stores.ROS2_HUMBLE)
    with blamed_on(path, "a readable bag"):
        try:
            with AnyReader([Path(path)], default_typestore=types) as reader:
                yield reader
        except (AnyReaderError, rosbag1.ReaderError, rosbag2.ReaderError) as error:
            raise InputError(f"not a readable bag: {error}") from error


def _is_from_sdk(reader: Any) -> bool:
    return any(connection.topic.startswith(SDK_PREFIX) for connection in reader.connections)


def bag_frames(
    path: PathLike, color_topic: str | None = None, depth_topic: str | None = None
) -> Generator[Frame, None, None]:
    # Each topic has a reader of its own, since a reader can be in only one place.
    with _opened(path) as reader, _opened(path) as depth_reader:
        from_sdk = _is_from_sdk(reader)
        if from_sdk and reader.is2:
            yield from realsense_frames(path)
            return
        cameras = sdk_cameras(reader) if from_sdk else ros_cameras(reader, color_topic, depth_topic)
        topics = cameras.color_topic, cameras.depth_topic
        stamped = not from_sdk and all(_is_stamped(reader, topic) for topic in topics)
        colors = _timed(reader, cameras.color_topic, stamped)
        depths = _timed(depth_reader, cameras.depth_topic, stamped)
        for time, color, depth in nearest_pairs(colors, depths):
            metres = None if depth is None else cameras.metres(depth)
            yield Frame(color_of(color), time, metres, cameras.intrinsics, trusted=from_sdk)


def bag_length(path: PathLike, color_topic: str | None = None) -> int:
    with _opened(path) as reader:
        if _is_from_sdk(reader):
            counted = [c for c in reader.connections if c.topic.endswith(SDK_COLOR)]
        else:
            topic = ros_cameras(reader, color_topic, "none").color_topic
            counted = [c for c in reader.connections if c.topic == topic]
        return sum(connection.msgcount for connection in counted)
