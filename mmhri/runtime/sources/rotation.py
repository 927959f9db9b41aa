"""Turning a frame upright."""

from __future__ import annotations

from dataclasses import replace

import cv2

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Frame

CLOCKWISE = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def rotated(frame: Frame, degrees: int) -> Frame:
    """Give what the camera would have seen, had it been mounted upright.

    Args:
        degrees: By how much to turn the picture clockwise: 0, 90, 180 or 270.
    """
    if degrees == 0:
        return frame
    if degrees not in CLOCKWISE:
        raise InputError(f"expected a rotation of 0, 90, 180 or 270 degrees, got {degrees}")
    intrinsics = frame.intrinsics
    if intrinsics is not None:
        height, width = frame.color.shape[:2]
        for _ in range(degrees // 90):
            fx, fy, cx, cy = intrinsics.fy, intrinsics.fx, height - 1 - intrinsics.cy, intrinsics.cx
            intrinsics = replace(intrinsics, fx=fx, fy=fy, cx=cx, cy=cy)
            height, width = width, height
    color = cv2.rotate(frame.color, CLOCKWISE[degrees])
    depth = None if frame.depth is None else cv2.rotate(frame.depth, CLOCKWISE[degrees])
    return replace(frame, color=color, depth=depth, intrinsics=intrinsics)
