"""How a camera maps points in metres to pixels, and back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Sequence

import cv2
import numpy as np

from mmhri.runtime.errors import InputError

COEFFICIENTS = 8  # of OpenCV's rational model; its terms for a tilted sensor are left out
FISHEYE_COEFFICIENTS = 4
# OpenCV's default of 5 iterations leaves errors of many pixels at the edge of a wide lens.
UNTIL_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)


@dataclass(frozen=True)
class Intrinsics:
    """A camera, in the colour image's pixels.

    Attributes:
        fx, fy, cx, cy: The focal lengths and the principal point.
        distortion: OpenCV's k1, k2, p1, p2, k3, k4, k5, k6, or the first few. Empty for a pinhole.
        fisheye: The lens is equidistant, and ``distortion`` is k1 to k4 of ``cv2.fisheye``.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        try:
            distortion = np.ravel(self.distortion).astype(float)
            finite = np.isfinite([self.fx, self.fy, self.cx, self.cy, *distortion]).all()
        except (TypeError, ValueError) as error:
            raise InputError(f"expected intrinsics as numbers, got {self}") from error
        if not (finite and self.fx > 0 and self.fy > 0):
            raise InputError(f"expected finite intrinsics with positive focal lengths, got {self}")
        length = FISHEYE_COEFFICIENTS if self.fisheye else COEFFICIENTS
        padded = [*distortion.tolist(), *[0.0] * length][:length]
        object.__setattr__(self, "distortion", tuple(padded) if any(padded) or self.fisheye else ())

    @classmethod
    def from_matrix(
        cls, matrix: Any, distortion: Sequence[float] = (), fisheye: bool = False
    ) -> Intrinsics:
        """Take a camera matrix K, as 3x3 or as nine numbers, by rows or by columns."""
        try:
            k = np.array(matrix, float).reshape(3, 3)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"expected Intrinsics(fx, fy, cx, cy) or a 3x3 camera matrix, got {matrix!r:.60}"
            ) from error
        if k[2, :2].any():  # Open3D and MATLAB write columns
            k = k.T
        (fx, _, cx), (_, fy, cy), last_row = k.tolist()
        if last_row != [0, 0, 1]:
            raise InputError(f"expected a camera matrix that ends in 0 0 1, got {last_row}")
        return cls(fx, fy, cx, cy, tuple(distortion), fisheye)

    def project(self, xyz: np.ndarray) -> np.ndarray:
        """Turn (..., 3) metres in the camera frame into (..., 2) pixels."""
        return np.stack(self.pixels(xyz[..., 0] / xyz[..., 2], xyz[..., 1] / xyz[..., 2]), axis=-1)

    def pixels(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the column and row at which the rays through (x, y, 1) are seen.

        These are OpenCV's formulas. ``cv2.projectPoints`` also computes a Jacobian, which is too
        slow for a whole depth image.
        """
        if self.fisheye:
            k1, k2, k3, k4 = self.distortion
            r = np.maximum(np.hypot(x, y), 1e-9)
            theta = np.arctan(r)
            t2 = theta * theta
            gain = theta * (1 + t2 * (k1 + t2 * (k2 + t2 * (k3 + t2 * k4)))) / r
            x, y = x * gain, y * gain
        elif self.distortion:
            k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
            r2 = x * x + y * y
            gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
            if k4 or k5 or k6:
                gain /= 1 + r2 * (k4 + r2 * (k5 + r2 * k6))
            gain += 2 * (p2 * x + p1 * y)
            x, y = x * gain + p2 * r2, y * gain + p1 * r2
        return x * self.fx + self.cx, y * self.fy + self.cy

    def back_project(self, xy: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Turn (..., 2) pixels and their (...) depths into (..., 3) metres."""
        rays = (xy - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.distortion and rays.size:
            rays = self._undistorted(rays.reshape(-1, 1, 2)).reshape(rays.shape)
        return np.concatenate([rays * z[..., None], z[..., None]], axis=-1)

    def _undistorted(self, rays: np.ndarray) -> np.ndarray:
        coefficients = np.array(self.distortion)
        if self.fisheye:
            straight = cv2.fisheye.undistortPoints(rays, np.eye(3), coefficients)
            # OpenCV gives -1e6 for a point outside the circle that the lens covers.
            return np.where(straight > -1e5, straight, rays)
        undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 4, or 5
        return undistort(rays, np.eye(3), coefficients, R=None, P=None, criteria=UNTIL_CONVERGED)

    def off_centre(self, width: int, height: int) -> float:
        """Give the principal point's distance from a picture's middle, as a share of its side."""
        return max(
            (abs(self.cx - width / 2) - 0.5) / width, (abs(self.cy - height / 2) - 0.5) / height
        )
