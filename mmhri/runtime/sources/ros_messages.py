"""ROS messages as arrays."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import MILLIMETRE, to_metres
from mmhri.runtime.frames import Intrinsics

# An encoding's channels, and OpenCV's conversion. OpenCV names a Bayer pattern by its second row.
COLORS = dict(
    bgr8=(3, None),
    rgb8=(3, cv2.COLOR_RGB2BGR),
    bgra8=(4, cv2.COLOR_BGRA2BGR),
    rgba8=(4, cv2.COLOR_RGBA2BGR),
    mono8=(1, cv2.COLOR_GRAY2BGR),
    yuv422=(2, cv2.COLOR_YUV2BGR_UYVY),
    uyvy=(2, cv2.COLOR_YUV2BGR_UYVY),
    yuv422_yuy2=(2, cv2.COLOR_YUV2BGR_YUY2),
    yuyv=(2, cv2.COLOR_YUV2BGR_YUY2),
    bayer_rggb8=(1, cv2.COLOR_BayerBG2BGR),
    bayer_bggr8=(1, cv2.COLOR_BayerRG2BGR),
    bayer_gbrg8=(1, cv2.COLOR_BayerGR2BGR),
    bayer_grbg8=(1, cv2.COLOR_BayerGB2BGR),
)
COLORS["8uc3"] = COLORS["bgr8"]
DEPTHS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
DEPTH_HEADER = 12  # compressedDepth's bytes before the PNG: a format and two float32


def encoding_of(image: Any) -> str:
    """Of an Image or a CompressedImage, whose format is such as ``rgb8; jpeg compressed bgr8``."""
    text = image.format if hasattr(image, "format") else image.encoding
    return text.partition(";")[0].strip().lower()


def _raw(image: Any, dtype: str, channels: int) -> np.ndarray:
    kind = np.dtype(dtype).newbyteorder(">" if image.is_bigendian else "<")
    rows = image.data.reshape(image.height, -1)[:, : image.width * channels * kind.itemsize]
    pixels = np.ascontiguousarray(rows).view(kind).astype(dtype, copy=False)
    return pixels.reshape(image.height, image.width, channels)


def _decoded(data: np.ndarray, flags: int) -> np.ndarray:
    pixels = cv2.imdecode(data, flags) if len(data) else None
    if pixels is None:
        raise InputError("a compressed image is damaged, or is neither JPEG nor PNG")
    return pixels


def color_of(image: Any) -> np.ndarray:
    if hasattr(image, "format"):
        return _decoded(image.data, cv2.IMREAD_COLOR)
    if encoding_of(image) not in COLORS:
        raise InputError(f"expected colour as {', '.join(COLORS)}, got {image.encoding}")
    channels, conversion = COLORS[encoding_of(image)]
    pixels = _raw(image, "u1", channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def depth_of(image: Any, scale: float = MILLIMETRE) -> np.ndarray:
    """Give float32 metres, 0 where unmeasured. Whole numbers count in ``scale`` metres."""
    if not hasattr(image, "format"):
        if encoding_of(image) not in DEPTHS:
            raise InputError(f"expected depth as 16UC1 or 32FC1, got {image.encoding}")
        values = _raw(image, DEPTHS[encoding_of(image)], 1)[..., 0]
    elif "compressedDepth" not in image.format:
        values = _decoded(image.data, cv2.IMREAD_UNCHANGED)
    else:
        values = _decoded(image.data[DEPTH_HEADER:], cv2.IMREAD_UNCHANGED)
        if encoding_of(image) == "32fc1":  # stored as quantised inverse depth
            numerator, offset = np.frombuffer(image.data[4:DEPTH_HEADER].tobytes(), "<f4")
            values = np.where(values > 0, numerator / (values.astype("f4") - offset), np.float32(0))
    if values.ndim != 2 or values.dtype not in (np.uint16, np.float32):
        raise InputError(f"expected one channel of 16-bit or float depth, got {values.dtype}")
    if values.dtype == np.uint16:
        return to_metres(values, scale)
    return np.nan_to_num(values, posinf=0, neginf=0)


def camera_of(info: Any) -> tuple[Intrinsics, tuple[int, int]]:
    """Give a CameraInfo's intrinsics, and its width and height."""
    matrix = info.K if hasattr(info, "K") else info.k
    return Intrinsics(*matrix[[0, 4, 2, 5]].tolist()), (info.width, info.height)


def matrix_of(transform: Any) -> np.ndarray:
    """Give a Transform as a (4, 4) matrix."""
    turn, shift, matrix = transform.rotation, transform.translation, np.eye(4)
    axis = np.array([turn.x, turn.y, turn.z])
    sine = float(np.linalg.norm(axis))
    matrix[:3, :3] = cv2.Rodrigues(axis * 2 * np.arctan2(sine, turn.w) / max(sine, 1e-12))[0]
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
