"""What a source gives the pipeline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mmhri import MAX_SIDE
from mmhri.runtime.errors import InputError


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in the colour image's pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not (self.fx > 0 and self.fy > 0 and np.isfinite([*vars(self).values()]).all()):
            raise InputError(f"expected finite intrinsics with positive focal lengths, got {self}")

    def project(self, xyz: np.ndarray) -> np.ndarray:
        """Turn (..., 3) metres in the camera frame into (..., 2) pixels."""
        return xyz[..., :2] / xyz[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def back_project(self, xy: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Turn (..., 2) pixels and their (...) depths into (..., 3) metres."""
        rays = (xy - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.concatenate([rays * z[..., None], z[..., None]], axis=-1)


@dataclass(frozen=True)
class Frame:
    """One picture from a camera.

    Attributes:
        color: (height, width, 3) uint8, in OpenCV's BGR order.
        time: Seconds from the source's start.
        depth: (height, width) float32 metres, aligned to ``color``; 0 or NaN where unmeasured.
        intrinsics: The colour camera's; needed with ``depth``.
        still: No frame follows that could improve the pose, so several crops are spent on it now.
    """

    color: np.ndarray
    time: float = 0.0
    depth: np.ndarray | None = None
    intrinsics: Intrinsics | None = None
    still: bool = False

    def __post_init__(self) -> None:
        color, depth = self.color, self.depth
        if color.dtype != np.uint8 or color.ndim != 3 or color.shape[2] != 3 or not color.size:
            raise InputError(
                f"expected colour as (height, width, 3) uint8, got {color.shape} {color.dtype}"
            )
        if max(color.shape) > MAX_SIDE:
            raise InputError(f"a side has {max(color.shape)} pixels, and the limit is {MAX_SIDE}")
        if not np.isfinite(self.time):
            raise InputError(f"expected a frame's time in seconds, got {self.time}")
        if depth is None:
            return
        if depth.shape != color.shape[:2]:
            raise InputError(
                f"depth is {'x'.join(map(str, depth.shape[::-1]))} but colour is "
                f"{color.shape[1]}x{color.shape[0]}; align the depth to the colour first"
            )
        if depth.dtype != np.float32:
            raise InputError(f"expected depth as float32 metres, got {depth.dtype}")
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
