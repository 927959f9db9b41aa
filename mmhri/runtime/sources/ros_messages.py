"""ROS messages as arrays. They may come from rosbags or from rclpy."""

from __future__ import annotations

import re
from typing import Any

import cv2
import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import MILLIMETRE, decode_image, to_metres
from mmhri.runtime.frames import Intrinsics
from mmhri.runtime.sources.rvl import decode_rvl

# An encoding's type and channels, and OpenCV's conversion to BGR.
COLORS: dict[str, tuple[str, int, int | None]] = {
    "8uc3": ("u1", 3, None),
    "8uc4": ("u1", 4, cv2.COLOR_BGRA2BGR),
    "8uc1": ("u1", 1, cv2.COLOR_GRAY2BGR),
    "yuv422": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
    **{
        f"{layout}{bits}": (dtype, channels, conversion)
        for bits, dtype in ((8, "u1"), (16, "u2"))
        for layout, channels, conversion in (
            ("bgr", 3, None),
            ("rgb", 3, cv2.COLOR_RGB2BGR),
            ("bgra", 4, cv2.COLOR_BGRA2BGR),
            ("rgba", 4, cv2.COLOR_RGBA2BGR),
            ("mono", 1, cv2.COLOR_GRAY2BGR),
            # OpenCV names a Bayer pattern by its second row.
            ("bayer_rggb", 1, cv2.COLOR_BayerBG2BGR),
            ("bayer_bggr", 1, cv2.COLOR_BayerRG2BGR),
            ("bayer_gbrg", 1, cv2.COLOR_BayerGR2BGR),
            ("bayer_grbg", 1, cv2.COLOR_BayerGB2BGR),
        )
    },
}
DEPTHS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
DEPTH_HEADER = 12  # compressedDepth's bytes before the image: a format and two float32
FISHEYE_MODELS = ("equidistant", "fisheye")


def is_compressed(image: Any) -> bool:
    return hasattr(image, "format")


def encoding_of(image: Any) -> str:
    """Of an Image or a CompressedImage, whose format is such as ``rgb8; jpeg compressed bgr8``."""
    text = image.format if is_compressed(image) else image.encoding
    return text.partition(";")[0].strip().lower()


def _raw(image: Any, dtype: str, channels: int) -> np.ndarray:
    kind = np.dtype(dtype).newbyteorder(">" if image.is_bigendian else "<")
    data, row_bytes = np.frombuffer(image.data, np.uint8), image.width * channels * kind.itemsize
    if not 0 < image.height * row_bytes <= len(data) or len(data) % image.height:
        raise InputError(
            f"a {image.width}x{image.height} {image.encoding} image has {len(data)} bytes"
        )
    rows = data.reshape(image.height, -1)[:, :row_bytes]  # rows may be padded
    pixels = np.ascontiguousarray(rows).view(kind).astype(dtype, copy=False)
    return pixels.reshape(image.height, image.width, channels)


def _decoded(data: np.ndarray) -> np.ndarray:
    pixels = decode_image(data, cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError("a compressed image is damaged, or is neither JPEG nor PNG")
    return pixels


def _decoded_color(image: Any) -> tuple[np.ndarray, int | None]:
    """Give a CompressedImage's pixels, and their conversion to BGR."""
    pixels, encoding = _decoded(np.frombuffer(image.data, np.uint8)), encoding_of(image)
    if pixels.ndim == 2:  # grey, or a Bayer mosaic that was compressed as it was
        return pixels, COLORS[encoding if encoding.startswith("bayer") else "mono8"][2]
    return pixels, cv2.COLOR_BGRA2BGR if pixels.shape[2] == 4 else None


def color_of(image: Any) -> np.ndarray:
    """Give (height, width, 3) uint8 BGR."""
    if is_compressed(image):
        pixels, conversion = _decoded_color(image)
    elif encoding_of(image) in COLORS:
        dtype, channels, conversion = COLORS[encoding_of(image)]
        pixels = _raw(image, dtype, channels)
    else:
        raise InputError(f"expected colour as RGB, BGR, YUV, Bayer or mono, got {image.encoding}")
    if conversion is not None:
        pixels = cv2.cvtColor(pixels, conversion)
    if pixels.dtype != np.uint8:  # sensors fill 10, 12, 14 or 16 of the bits, and do not say which
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / max(int(pixels.max()), 1))
    return pixels


def _decoded_depth(image: Any) -> np.ndarray:
    data = np.frombuffer(image.data, np.uint8)
    if "compressedDepth" not in image.format:
        return _decoded(data)
    decode = decode_rvl if "rvl" in image.format else _decoded
    values = decode(data[DEPTH_HEADER:])
    if encoding_of(image) != "32fc1":
        return values
    # Floats are stored as quantised inverse depth.
    _, numerator, offset = np.frombuffer(data[:DEPTH_HEADER].tobytes(), "<f4")
    metres = np.zeros(values.shape, np.float32)
    return np.divide(numerator, values.astype(np.float32) - offset, out=metres, where=values > 0)


def depth_of(image: Any, scale: float = MILLIMETRE) -> np.ndarray:
    """Give float32 metres, 0 where unmeasured. Whole numbers count in ``scale`` metres."""
    if is_compressed(image):
        values = _decoded_depth(image)
    elif encoding_of(image) in DEPTHS:
        values = _raw(image, DEPTHS[encoding_of(image)], 1)[..., 0]
    else:
        raise InputError(f"expected depth as 16UC1 or 32FC1, got {image.encoding}")
    if values.ndim != 2 or values.dtype not in (np.uint16, np.float32):
        raise InputError(f"expected one channel of 16-bit or float depth, got {values.dtype}")
    if values.dtype == np.uint16:
        return to_metres(values, scale)
    return np.nan_to_num(values, posinf=0, neginf=0)


def is_rectified(topic: str) -> bool:
    """ROS says so only by a topic's name, such as ``image_rect_color``."""
    return bool({"rect", "rectified", "undistorted"} & set(re.split(r"[/_]", topic.lower())))


def camera_of(info: Any, rectified: bool = False) -> tuple[Intrinsics, tuple[int, int]]:
    """Give the intrinsics, width and height of the images that a CameraInfo comes with.

    K and D describe the raw image and P the rectified one, all before ``roi`` and ``binning``.
    """
    # ROS 1 names these in upper case.
    k, d, p = (getattr(info, name if hasattr(info, name) else name.upper()) for name in "kdp")
    projection = np.reshape(p, (3, 4))[:, :3]
    if not np.any(k):
        raise InputError("the camera info is that of a camera that has not been calibrated")
    if rectified:
        full = Intrinsics.from_matrix(projection if projection.any() else k)
    else:
        full = Intrinsics.from_matrix(k, d, info.distortion_model.lower() in FISHEYE_MODELS)
    roi, across, down = info.roi, info.binning_x or 1, info.binning_y or 1
    intrinsics = Intrinsics(
        full.fx / across,
        full.fy / down,
        (full.cx - roi.x_offset) / across,
        (full.cy - roi.y_offset) / down,
        full.distortion,
        full.fisheye,
    )
    return intrinsics, ((roi.width or info.width) // across, (roi.height or info.height) // down)


def matrix_of(transform: Any) -> np.ndarray:
    """Give a Transform as a (4, 4) matrix."""
    quaternion, shift = transform.rotation, transform.translation
    axis = np.array([quaternion.x, quaternion.y, quaternion.z], float)
    half_sine = float(np.linalg.norm(axis))
    angle = 2 * np.arctan2(half_sine, quaternion.w)
    matrix = np.eye(4)
    matrix[:3, :3] = cv2.Rodrigues(axis * angle / max(half_sine, 1e-12))[0]
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
