"""Plain cameras, through OpenCV."""

from __future__ import annotations

import sys
import time
from typing import Any, Generator

import cv2

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Frame

SILENT = 0  # OpenCV's LOG_LEVEL_SILENT


def camera_frames(device: int | str) -> Generator[Frame, None, None]:
    """Open a camera now, by its index or its device file, and give its frames."""
    # OpenCV logs each back end that it tries. Its switch has moved between releases.
    logs: Any = getattr(cv2.utils, "logging", cv2)
    if hasattr(logs, "setLogLevel"):
        logs.setLogLevel(SILENT)
    camera = cv2.VideoCapture(device)
    if not camera.isOpened():
        camera.release()
        hint = "; allow this terminal to use it, and run again" if sys.platform == "darwin" else ""
        raise InputError(f"{device}: no such file, and no such camera can be opened{hint}")
    return _frames(camera, device)


def _frames(camera: Any, device: int | str) -> Generator[Frame, None, None]:
    start = None
    try:
        while True:
            delivered, color = camera.read()
            if not delivered:
                raise InputError(f"{device}: the camera stopped giving frames")
            now = time.monotonic()
            start = now if start is None else start
            yield Frame(color, now - start)
    finally:
        camera.release()
