"""Square crops: where they lie, and how pixels and points move in and out of them."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from mmhri.runtime.people.joints import HIPS, NECK, body_size

BOX_WIDENING = 1.4  # keeps a raised or outstretched hand inside
TORSO_WIDENING = 3.0
NEAREST_DEPTH = 0.5  # metres
DARK = 60.0  # a crop with a lower mean level is brightened to this
MOST_GAIN = 16.0


class Square(NamedTuple):
    """A square in an image's pixels: its centre and side."""

    x: float
    y: float
    side: float

    @classmethod
    def around_image(cls, image: np.ndarray) -> Square:
        height, width = image.shape[:2]
        return cls((width - 1) / 2, (height - 1) / 2, max(width, height))

    @classmethod
    def around_box(cls, box: np.ndarray, widening: float = BOX_WIDENING) -> Square:
        x1, y1, x2, y2 = box.tolist()
        return cls((x1 + x2) / 2, (y1 + y2) / 2, max(x2 - x1, y2 - y1, 1.0) * widening)

    @classmethod
    def around_torso(cls, xy: np.ndarray) -> Square:
        """Frame a (10, 2) pose by its torso, so that the crop does not breathe with the arms."""
        x, y = (0.85 * xy[NECK] + 0.075 * (xy[HIPS[0]] + xy[HIPS[1]])).tolist()
        return cls(x, y, TORSO_WIDENING * body_size(xy))

    def matrix(self, size: int, degrees: float = 0.0) -> np.ndarray:
        """Give the (2, 3) affine map from the image to a crop of ``size`` pixels."""
        matrix = cv2.getRotationMatrix2D((self.x, self.y), degrees, size / self.side)
        matrix[:, 2] += (size - 1) / 2 - np.array([self.x, self.y])
        return matrix

    def to_image(self, points: np.ndarray, size: int) -> np.ndarray:
        """Move (..., 2) points from a crop of ``size`` pixels back to the image."""
        return (points - (size - 1) / 2) * (self.side / size) + (self.x, self.y)


def warp(image: np.ndarray, matrix: np.ndarray, size: int) -> np.ndarray:
    """Cut a crop; what lies outside the image is black."""
    return cv2.warpAffine(image, matrix, (size, size), flags=cv2.INTER_LINEAR)


def brightened(crop: np.ndarray) -> np.ndarray:
    """Turn up a dark crop, as a camera's gain would, but without burning out what is bright."""
    samples = crop[::8, ::8]
    mean = samples.sum() / max(np.count_nonzero(samples), 1)  # black is outside the frame
    if mean >= DARK:
        return crop
    gain = min(DARK / max(mean, 1), MOST_GAIN, 255 / max(np.percentile(samples, 97), 1))
    return cv2.convertScaleAbs(crop, alpha=float(gain))


def warp_rgbd(
    color: np.ndarray, depth: np.ndarray | None, matrix: np.ndarray, size: int
) -> np.ndarray:
    """Cut the pre-attention input: (size, size, 4) uint8, holding B, G, R and inverse depth.

    Inverse depth spends its 255 levels near the camera, and 0 means no measurement.
    """
    code = np.zeros((size, size), np.uint8)
    if depth is not None:
        metres = cv2.warpAffine(depth, matrix, (size, size), flags=cv2.INTER_NEAREST)
        valid = metres > 0
        code[valid] = 255 * NEAREST_DEPTH / np.maximum(metres[valid], NEAREST_DEPTH)
    return cv2.merge([warp(color, matrix, size), code])


def upper_body_box(xy: np.ndarray) -> np.ndarray:
    """Give [x1, y1, x2, y2] around (N, 2) joints, with a margin for the flesh around them."""
    low, high = xy.min(0), xy.max(0)
    margin = 0.1 * (high - low).max()
    return np.concatenate([low - margin, high + margin])
