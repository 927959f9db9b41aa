"""Turning a frame upright."""

from __future__ import annotations

from dataclasses import replace

import cv2

from mmhri.runtime.errors import InputError
from mmhri.runtime.frames import Frame, Intrinsics

CLOCKWISE = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def check_rotation(degrees: int) -> None:
    if degrees not in (0, *CLOCKWISE):
        raise InputError(f"expected a rotation of 0, 90, 180 or 270 degrees, got {degrees}")


def _quarter_turn(lens: Intrinsics, height: int) -> Intrinsics:
    """Turned clockwise, the pixel at (x, y) moves to (height - 1 - y, x)."""
    distortion = lens.distortion
    if distortion and not lens.fisheye:  # only the tangential terms have a direction
        k1, k2, p1, p2, *others = distortion
        distortion = (k1, k2, p2, -p1, *others)
    return Intrinsics(lens.fy, lens.fx, height - 1 - lens.cy, lens.cx, distortion, lens.fisheye)


def rotated(frame: Frame, degrees: int) -> Frame:
    """Give what the camera would have seen, had it been mounted upright.

    Args:
        degrees: By how much to turn the picture clockwise: 0, 90, 180 or 270.
    """
    check_rotation(degrees)
    if degrees == 0:
        return frame
    intrinsics = frame.intrinsics
    if intrinsics is not None:
        height, width = frame.color.shape[:2]
        for _ in range(degrees // 90):
            intrinsics = _quarter_turn(intrinsics, height)
            height, width = width, height
    color = cv2.rotate(frame.color, CLOCKWISE[degrees])
    depth = None if frame.depth is None else cv2.rotate(frame.depth, CLOCKWISE[degrees])
    return replace(frame, color=color, depth=depth, intrinsics=intrinsics)
