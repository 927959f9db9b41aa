"""ROS 1 and ROS 2 bags, MCAP files, and RealSense bags, read without ROS or the SDK."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Generator, Iterator

from mmhri.runtime.errors import InputError, require
from mmhri.runtime.files import PathLike, blamed_on
from mmhri.runtime.frames import Frame
from mmhri.runtime.sources.bag_cameras import SDK_PREFIX, ros_cameras, sdk_cameras
from mmhri.runtime.sources.pairing import nearest_pairs
from mmhri.runtime.sources.realsense import realsense_frames
from mmhri.runtime.sources.ros_messages import color_of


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
    times = _timed(reader, topic, stamped=True)
    return topic is None or any(time for time, _ in (next(times, (0, None)) for _ in range(2)))


def bag_frames(
    path: PathLike, color_topic: str | None = None, depth_topic: str | None = None
) -> Generator[Frame, None, None]:
    require("rosbags", "bags", f"{path}: reading a bag")
    from rosbags import rosbag1, rosbag2
    from rosbags.highlevel import AnyReader, AnyReaderError
    from rosbags.typesys import Stores, get_typestore

    def opened() -> Any:
        # ROS 2 bags from before Iron hold no message definitions.
        ros2 = Path(path).suffix != ".bag"
        return AnyReader(
            [Path(path)], default_typestore=get_typestore(Stores.ROS2_HUMBLE) if ros2 else None
        )

    try:
        # Each topic has a reader of its own, since a reader can be in only one place.
        with blamed_on(path, "a readable bag"), opened() as colors, opened() as depths:
            from_sdk = any(c.topic.startswith(SDK_PREFIX) for c in colors.connections)
            if from_sdk and colors.is2:
                yield from realsense_frames(path)
                return
            cameras = (
                sdk_cameras(colors) if from_sdk else ros_cameras(colors, color_topic, depth_topic)
            )
            stamped = not from_sdk and all(_is_stamped(colors, topic) for topic in cameras[:2])
            series = (_timed(r, topic, stamped) for r, topic in zip((colors, depths), cameras[:2]))
            for time, color, depth in nearest_pairs(*series):
                metres = None if depth is None else cameras.metres(depth)
                yield Frame(color_of(color), time, metres, cameras.intrinsics)
    except (AnyReaderError, rosbag1.ReaderError, rosbag2.ReaderError) as error:
        raise InputError(f"{path}: not a readable bag: {error}") from error
