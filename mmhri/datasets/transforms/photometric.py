"""Loading pictures, and making them look as other cameras would show them."""

from __future__ import annotations

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from mmhri.datasets.base import fresh_rng
from mmhri.registry import TRANSFORMS
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import read_depth, read_image

LEVELS = np.linspace(0, 1, 256)[:, None, None]


@TRANSFORMS.register_module()
class LoadRGBD(BaseTransform):
    """Read ``img`` (BGR) and, if the sample names one, ``depth`` (metres).

    Args:
        cache_mb: Keep this many megabytes of decoded pictures in each loading process.
    """

    def __init__(self, cache_mb: int = 0) -> None:
        self.room = cache_mb << 20
        self.cache: dict[str, np.ndarray] = {}

    def transform(self, results: dict) -> dict:
        if "img" not in results:
            results["img"] = self._picture(results["img_path"])
        shape = results["img"].shape[:2]
        if "depth_path" in results:
            results["depth"] = read_depth(results["depth_path"])
            if results["depth"].shape != shape:
                raise InputError(
                    f"{results['depth_path']}: expected depth of the colour's height and width "
                    f"{shape}, got {results['depth'].shape}"
                )
        results["img_shape"] = results["ori_shape"] = shape
        return results

    def _picture(self, path: str) -> np.ndarray:
        if path in self.cache:
            return self.cache[path]
        picture = read_image(path)
        if picture.nbytes <= self.room:
            self.room -= picture.nbytes
            picture.flags.writeable = False
            self.cache[path] = picture
        return picture


@TRANSFORMS.register_module()
class CameraDistortion(BaseTransform):
    """Vary the exposure, colour and sharpness of the first three channels of ``img``.

    Black stays black, because black marks what lies outside the camera's frame.

    Args:
        occlusion: The chance that a patch is painted over.
    """

    def __init__(self, occlusion: float = 0.0) -> None:
        self.occlusion = occlusion

    def transform(self, results: dict) -> dict:
        rng = fresh_rng()
        color, size = np.ascontiguousarray(results["img"][..., :3]), len(results["img"])
        saturation = rng.uniform(0.5, 1.4) if rng.random() < 0.93 else 0.0
        mixing = saturation * np.eye(3) + (1 - saturation) / 3
        color = cv2.transform(color, mixing[rng.permutation(3)] if rng.random() < 0.1 else mixing)
        gain = np.exp(rng.normal(0, 0.22) + rng.normal(0, 0.06, 3))
        table = 255 * (gain * LEVELS ** np.exp(rng.normal(0, 0.22))).clip(0, 1)
        color = cv2.LUT(color, table.astype(np.uint8))
        softening = rng.random()
        if softening < 0.12:
            color = cv2.blur(color, (5, 1) if softening < 0.06 else (1, 5))
        elif softening < 0.24:
            small = int(size * rng.uniform(0.35, 0.7))
            color = cv2.resize(cv2.resize(color, (small, small)), color.shape[1::-1])
        if rng.random() < self.occlusion:
            x, y, u, v = rng.integers(0, int(0.7 * size), 4)
            width, height = rng.integers(size // 12, int(0.3 * size), 2)
            color[y : y + height, x : x + width] = color[v : v + height, u : u + width][::-1]
        results["img"] = np.dstack([color, results["img"][..., 3:]])
        return results
