"""A RealSense camera, or a recording that only its SDK can read."""

from __future__ import annotations

from typing import Any, Generator

import cv2
import numpy as np

from mmhri.runtime.errors import InputError, require
from mmhri.runtime.files import PathLike, to_metres
from mmhri.runtime.frames import Frame, Intrinsics
from mmhri.runtime.sources.alignment import DepthAligner

SIZE, FPS = (640, 480), 30
TIMEOUT_MS = 3000


def _camera(stream: Any) -> tuple[Intrinsics, tuple[int, int]]:
    """The SDK's three Brown-Conrady models order their coefficients as OpenCV does."""
    lens = stream.as_video_stream_profile().get_intrinsics()
    intrinsics = Intrinsics(lens.fx, lens.fy, lens.ppx, lens.ppy, lens.coeffs)
    return intrinsics, (lens.width, lens.height)


def aligner_of(rs: Any, profile: Any) -> DepthAligner:
    """The SDK's own alignment holds the GIL, which would stall the pipeline on every frame."""
    color, depth = profile.get_stream(rs.stream.color), profile.get_stream(rs.stream.depth)
    extrinsics = depth.get_extrinsics_to(color)
    rotation = np.reshape(extrinsics.rotation, (3, 3)).T  # the SDK lists it by columns
    return DepthAligner(
        *_camera(depth), *_camera(color), rotation, np.array(extrinsics.translation)
    )


def _frames(rs: Any, pipeline: Any, profile: Any) -> Generator[Frame, None, None]:
    scale = profile.get_device().first_depth_sensor().get_depth_scale()
    intrinsics, _ = _camera(profile.get_stream(rs.stream.color))
    align = aligner_of(rs, profile)
    start = None
    while True:
        delivered, frames = pipeline.try_wait_for_frames(TIMEOUT_MS)
        if not delivered:
            return
        color, depth = frames.get_color_frame(), frames.get_depth_frame()
        if not (color and depth):
            continue
        # Both are copies: the SDK lends its buffers, and stalls when they are kept.
        pixels = np.array(color.get_data())
        metres = align(to_metres(np.asarray(depth.get_data()), scale))
        if color.profile.format() != rs.format.bgr8:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        start = color.timestamp if start is None else start
        yield Frame(pixels, (color.timestamp - start) / 1000, metres, intrinsics, trusted=True)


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
