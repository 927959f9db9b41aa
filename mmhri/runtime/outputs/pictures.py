"""Writing drawn pictures."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from mmhri.runtime.files import PathLike, atomic

# This follows the picture's data, where decoders ignore it. It tells a drawing from a photograph.
MARK = b"Drawn by mmhri"
WRITTEN_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm"}


def drawing_suffix(picture: PathLike) -> str:
    """Give the suffix for a picture's drawing: its own, if every OpenCV writes that in colour."""
    suffix = Path(picture).suffix
    return suffix if suffix.lower() in WRITTEN_SUFFIXES else ".jpg"


def write_drawing(path: PathLike, image: np.ndarray) -> None:
    """Write a BGR picture that a later run may replace."""
    _, encoded = cv2.imencode(Path(path).suffix, image)
    with atomic(path) as scratch:
        scratch.write_bytes(encoded.tobytes() + MARK)


def is_drawn_picture(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(MARK), 0))
        return file.read() == MARK
