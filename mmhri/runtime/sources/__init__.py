"""Everything that gives frames."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Callable, Generator, Union

from mmhri.runtime.files import IMAGE_SUFFIXES, PathLike, blamed_on, existing, read_image
from mmhri.runtime.frames import Frame, SkeletonFrame
from mmhri.runtime.sources.background import newest, prefetched
from mmhri.runtime.sources.bag import bag_frames, is_bag
from mmhri.runtime.sources.realsense import realsense_frames
from mmhri.runtime.sources.reconnecting import reconnecting
from mmhri.runtime.sources.rgbd_folder import rgbd_frames, subfolders
from mmhri.runtime.sources.rotation import rotated
from mmhri.runtime.sources.skeleton_file import skeleton_frames
from mmhri.runtime.sources.video import camera_frames, stream_frames, video_frames

Frames = Generator[Union[Frame, SkeletonFrame], None, None]


@dataclass(frozen=True)
class Source:
    """Iterating over a source opens it and gives its frames.

    Attributes:
        name: As given, less any password.
        live: Frames come in real time, and those that the reader is too slow for are dropped.
        count: Estimates the number of frames, for a progress bar.
    """

    name: str
    live: bool
    read: Callable[[], Generator]
    count: Callable[[], int | None] = lambda: None

    def __iter__(self) -> Frames:
        return (newest if self.live else prefetched)(self.read())


def _image_frames(path: PathLike) -> Frames:
    with blamed_on(path, "an image"):
        yield Frame(read_image(path), still=True)


def without_password(url: str) -> str:
    url = re.sub(r"(://[^/:]*):[^/]*@", r"\1:***@", url)
    return re.sub(r"(?i)([?&;][a-z_]*(pass|pwd|token|key|secret)[a-z_]*=)[^&;]*", r"\1***", url)


def _live(name: str, read: Callable) -> Source:
    return Source(name, True, partial(reconnecting, read))


def open_source(
    source: PathLike | int,
    color_topic: str | None = None,
    depth_topic: str | None = None,
    rotate: int = 0,
) -> Source:
    """Take a camera index, ``realsense``, a URL, a video, an image, a bag, a folder or an .npz.

    Args:
        color_topic, depth_topic: For a ROS bag that has several. ``none`` leaves the depth out.
        rotate: Degrees by which to turn each picture clockwise, so that people stand upright.
    """
    opened = _open(str(source), color_topic, depth_topic)
    if not rotate:
        return opened
    return replace(opened, read=lambda: (f and rotated(f, rotate) for f in opened.read()))


def _open(name: str, color_topic: str | None, depth_topic: str | None) -> Source:
    if name.isdecimal() and not os.path.exists(name):
        return _live(name, partial(camera_frames, int(name)))
    if name == "realsense" and not is_recording(Path(name)):
        return _live(name, realsense_frames)
    if re.match(r"\w+://", name):
        return _live(without_password(name), partial(stream_frames, name, without_password(name)))
    path = existing(name)
    suffix = path.suffix.lower()
    reader: Callable[[PathLike], Frames] = video_frames
    if is_bag(path):
        reader = partial(bag_frames, color_topic=color_topic, depth_topic=depth_topic)
    elif path.is_dir():
        reader = rgbd_frames
    elif suffix == ".npz":
        reader = skeleton_frames
    elif suffix in IMAGE_SUFFIXES:
        reader = _image_frames
    return Source(name, False, partial(reader, name))


def is_recording(folder: Path) -> bool:
    """Say whether a folder is itself a source, and not a folder of them."""
    return folder.is_dir() and (is_bag(folder) or "color" in subfolders(folder))
