"""A RealSense camera, or a recording that only its SDK can read."""

from __future__ import annotations

from typing import Any, Generator

import cv2
import numpy as np

from mmhri.runtime.errors import InputError, require
from mmhri.runtime.files import PathLike, to_metres
from mmhri.runtime.frames import Frame, Intrinsics

SIZE, FPS = (640, 480), 30
TIMEOUT_MS = 3000


def _frames(rs: Any, pipeline: Any, profile: Any) -> Generator[Frame, None, None]:
    scale = profile.get_device().first_depth_sensor().get_depth_scale()
    lens = profile.get_stream(rs.stream.color).as_video_stream_profile().get_intrinsics()
    intrinsics, align = Intrinsics(lens.fx, lens.fy, lens.ppx, lens.ppy), rs.align(rs.stream.color)
    start = None
    while (waited := pipeline.try_wait_for_frames(TIMEOUT_MS))[0]:
        frames = align.process(waited[1])
        color, depth = frames.get_color_frame(), frames.get_depth_frame()
        if color and depth:
            # Both are copies: the SDK lends its buffers, and stalls when they are kept.
            pixels = np.array(color.get_data())
            if color.profile.format() != rs.format.bgr8:
                pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
            start = color.timestamp if start is None else start
            metres = to_metres(np.asarray(depth.get_data()), scale)
            yield Frame(pixels, (color.timestamp - start) / 1000, metres, intrinsics)


def realsense_frames(recording: PathLike | None = None) -> Generator[Frame, None, None]:
    name = recording or "realsense"
    require("pyrealsense2", "realsense", f"{name}: the RealSense SDK")
    try:
        import pyrealsense2 as rs
    except ImportError as error:
        raise InputError(f"{name}: {error}; pyrealsense2 needs the package libusb-1.0-0") from error
    try:
        pipeline, config = rs.pipeline(), rs.config()
        if recording is None:
            if not len(rs.context().query_devices()):
                raise InputError("realsense: no camera is connected")
            config.enable_stream(rs.stream.color, *SIZE, rs.format.bgr8, FPS)
            config.enable_stream(rs.stream.depth, rs.format.z16, FPS)
        else:
            config.enable_device_from_file(str(recording), repeat_playback=False)
        profile = pipeline.start(config)
        try:
            if recording is not None:
                profile.get_device().as_playback().set_real_time(False)
            yield from _frames(rs, pipeline, profile)
        finally:
            pipeline.stop()
    except RuntimeError as error:
        raise InputError(f"{name}: {error}") from error
    if recording is None:
        raise InputError("realsense: the camera stopped giving frames")
