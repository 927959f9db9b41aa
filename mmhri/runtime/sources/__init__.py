"""Everything that gives frames."""

from __future__ import annotations

import math
import os
import re
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Callable, Generator, Union

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, blamed_on, existing, is_heif, is_picture, read_image
from mmhri.runtime.frames import Frame, SkeletonFrame
from mmhri.runtime.sources.background import newest, prefetched
from mmhri.runtime.sources.bag import bag_frames, bag_length, is_bag
from mmhri.runtime.sources.pose_log import is_pose_log, pose_log_frames, pose_log_length
from mmhri.runtime.sources.realsense import realsense_frames
from mmhri.runtime.sources.reconnecting import reconnecting
from mmhri.runtime.sources.rgbd_folder import folder_length, holds_frames, rgbd_frames
from mmhri.runtime.sources.rotation import check_rotation, rotated
from mmhri.runtime.sources.skeleton_file import read_skeletons, skeleton_frames
from mmhri.runtime.sources.stream import stream_frames
from mmhri.runtime.sources.video import video_frames, video_length
from mmhri.runtime.sources.webcam import camera_frames
from mmhri.runtime.stream_checks import LONGEST_STEP
from mmhri.runtime.urls import URL, safe_name

Frames = Generator[Union[Frame, SkeletonFrame], None, None]
VIDEO_DEVICE = re.compile(r"/dev/video\d+")


@dataclass(frozen=True)
class Source:
    """Iterating over a source opens it and gives its frames.

    Attributes:
        name: As given, but of a URL only what is safe to show.
        live: Frames come in real time, and those that the reader is too slow for are dropped.
        count: Estimates the number of frames, for a progress bar.
    """

    name: str
    live: bool
    read: Callable[[], Generator] = field(repr=False)
    count: Callable[[], int | None] = field(default=lambda: None, repr=False)

    def __iter__(self) -> Frames:
        return self.frames()

    def frames(self, idle: float | None = None) -> Generator[Any, None, None]:
        """Give the frames, and None whenever a live source has given none for ``idle`` seconds."""
        return newest(self.read(), idle) if self.live else prefetched(self.read())


def open_source(
    source: PathLike | int,
    color_topic: str | None = None,
    depth_topic: str | None = None,
    rotate: int = 0,
    fps: float | None = None,
) -> Source:
    """Take a camera index, ``realsense``, a URL, a video, an image, a bag, a folder or an .npz.

    Args:
        color_topic, depth_topic: For a ROS bag that has several. ``none`` leaves the depth out.
        rotate: Degrees by which to turn each picture clockwise, so that people stand upright.
        fps: The frame rate of a folder or a raw video that holds no times.
    """
    check_rotation(rotate)
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"expected a frame rate above 0, got {fps}")
    name = str(source)
    opened = _camera(name) or _recording(name, color_topic, depth_topic, fps)
    return replace(opened, read=lambda: _adjusted(opened.read(), rotate, opened.live))


def _camera(name: str) -> Source | None:
    read: Callable[[], Generator]
    if name.isdecimal() and not os.path.exists(name):
        read = partial(camera_frames, int(name))
    elif name.startswith("/dev/") and VIDEO_DEVICE.fullmatch(os.path.realpath(name)):
        read = partial(camera_frames, name)
    elif name == "realsense" and not is_recording(Path(name)):
        read = realsense_frames
    elif URL.fullmatch(name):
        read = partial(stream_frames, name)
    else:
        return None
    return Source(safe_name(name), True, lambda: reconnecting(read))


def _recording(
    name: str, color_topic: str | None, depth_topic: str | None, fps: float | None
) -> Source:
    path = existing(name)
    if is_bag(path):
        read = partial(bag_frames, name, color_topic, depth_topic)
        return Source(name, False, read, partial(bag_length, name, color_topic))
    if path.is_dir():
        return Source(name, False, partial(rgbd_frames, name, fps), partial(folder_length, name))
    if path.suffix.lower() == ".npz":
        read_file = partial(skeleton_frames, name)
        return Source(name, False, read_file, lambda: len(read_skeletons(name)[0]))
    if is_pose_log(path):
        return Source(name, False, partial(pose_log_frames, name), partial(pose_log_length, name))
    if is_picture(path) or is_heif(_head(path)):
        return Source(name, False, partial(_image_frames, name), lambda: 1)
    count = partial(video_length, name) if path.is_file() else lambda: None  # a pipe reads once
    return Source(name, False, partial(video_frames, name, fps), count)


def _head(path: Path) -> bytes:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(12)


def _image_frames(path: PathLike) -> Frames:
    with blamed_on(path, "an image"):
        yield Frame(read_image(path), still=True)


def _adjusted(frames: Generator, degrees: int, live: bool) -> Generator:
    """Turn pictures upright, and treat those of a recorded time-lapse as photographs."""
    previous = math.inf
    with closing(frames):
        for frame in frames:
            if isinstance(frame, Frame):
                if not live and frame.time - previous >= LONGEST_STEP:
                    frame = replace(frame, still=True)
                frame, previous = rotated(frame, degrees), frame.time
            yield frame


def is_recording(folder: Path) -> bool:
    """Say whether a folder is itself a source, and not a folder of them."""
    return folder.is_dir() and (is_bag(folder) or holds_frames(folder))
