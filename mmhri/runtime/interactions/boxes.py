"""Overlaps of boxes, each given as its corners [x1, y1, x2, y2]."""

from __future__ import annotations

import numpy as np


def paired_iou(first: np.ndarray, second: np.ndarray, pixel: float = 0.0) -> np.ndarray:
    """Give the overlaps of (..., 4) corner boxes. With ``pixel`` 1, both end pixels count."""
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., 2:], second[..., 2:])
    shared = _area((high - low + pixel).clip(0))
    areas = [_area(boxes[..., 2:] - boxes[..., :2] + pixel) for boxes in (first, second)]
    return shared / np.maximum(areas[0] + areas[1] - shared, 1e-12)


def mutual_iou(boxes: np.ndarray) -> np.ndarray:
    """Give the (N, N) overlaps among (N, 4) boxes."""
    return paired_iou(boxes[:, None], boxes)


def _area(sides: np.ndarray) -> np.ndarray:
    return sides[..., 0] * sides[..., 1]
