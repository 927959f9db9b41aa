"""What a source gives the pipeline."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from mmhri import MAX_SIDE
from mmhri.runtime.errors import InputError
from mmhri.runtime.intrinsics import Intrinsics

__all__ = ["Frame", "Intrinsics", "SkeletonFrame"]

COARSEST_TIME = 0.02  # seconds; a clock with larger steps cannot tell one frame from the next


def _described(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.shape} {value.dtype}"
    return "None" if value is None else type(value).__name__


def _seconds(time: Any) -> float:
    if isinstance(time, np.ndarray) and time.ndim == 0:
        time = time[()]
    if isinstance(time, np.timedelta64) or not (isinstance(time, Real) and math.isfinite(time)):
        raise InputError(f"expected a frame's time as a number of seconds, got {time!r}")
    if isinstance(time, np.float32) and abs(np.spacing(time)) > COARSEST_TIME:
        raise InputError(
            f"a float32 time of {time:.0f} moves in steps of {abs(np.spacing(time)):g} seconds; "
            "keep the time in float64, or count it from the stream's start"
        )
    return float(time)


@dataclass(frozen=True)
class Frame:
    """One picture from a camera.

    Attributes:
        color: (height, width, 3) uint8, in OpenCV's BGR order.
        time: Seconds from any start. Only a lone picture can do without it.
        depth: (height, width) float32 metres, aligned to ``color``; 0 or NaN where unmeasured.
        intrinsics: The colour camera's, or its 3x3 matrix K; needed with ``depth``.
        still: No frame follows that could improve the pose, so several crops are spent on it now.
        trusted: The depth's scale and the intrinsics are certain, so a person of an impossible
            size, as on a poster, is not taken for a sign that they are wrong.
    """

    color: np.ndarray
    time: float = 0.0
    depth: np.ndarray | None = None
    intrinsics: Intrinsics | None = None
    still: bool = False
    trusted: bool = False

    def __post_init__(self) -> None:
        self._check_color()
        object.__setattr__(self, "time", _seconds(self.time))
        if not (self.intrinsics is None or isinstance(self.intrinsics, Intrinsics)):
            object.__setattr__(self, "intrinsics", Intrinsics.from_matrix(self.intrinsics))
        if self.depth is not None:
            self._check_depth(self.depth)
            object.__setattr__(self, "depth", self.depth.astype(np.float32, copy=False))

    def _check_color(self) -> None:
        color = self.color
        is_bytes = isinstance(color, np.ndarray) and color.dtype == np.uint8
        if not (is_bytes and color.shape[2:] == (3,) and color.size):
            raise InputError(
                f"expected colour as a (height, width, 3) uint8 array, got {_described(color)}"
            )
        if max(color.shape) > MAX_SIDE:
            raise InputError(f"a side has {max(color.shape)} pixels, and the limit is {MAX_SIDE}")

    def _check_depth(self, depth: object) -> None:
        if not (isinstance(depth, np.ndarray) and depth.dtype.kind == "f" and depth.ndim == 2):
            raise InputError(
                f"expected depth as (height, width) float32 metres, got {_described(depth)}"
            )
        height, width = self.color.shape[:2]
        if depth.shape != (height, width):
            raise InputError(
                f"depth is {depth.shape[1]}x{depth.shape[0]} but colour is {width}x{height}; "
                "align the depth to the colour first"
            )
        if self.intrinsics is None:
            raise InputError("depth needs the colour camera's intrinsics")


@dataclass(frozen=True)
class SkeletonFrame:
    """Joints that were found elsewhere: (10, 4) as x, y, z in metres and a confidence.

    With z all zero, x and y are pixels. With every confidence zero, nobody is there.
    ``hands`` is as ``gestures.hand_features.hands_of`` gives it.
    """

    keypoints: np.ndarray
    time: float
    hands: np.ndarray | None = None

    def __post_init__(self) -> None:
        keypoints = self.keypoints
        if not (isinstance(keypoints, np.ndarray) and keypoints.shape == (10, 4)):
            raise InputError(f"expected keypoints as a (10, 4) array, got {_described(keypoints)}")
        object.__setattr__(self, "time", _seconds(self.time))
