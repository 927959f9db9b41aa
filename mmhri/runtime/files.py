"""Reading users' files with clear errors, and writing files whole or not at all."""

from __future__ import annotations

import json
import os
import re
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, TextIO, Union

import cv2
import numpy as np

from mmhri.runtime.errors import InputError

PathLike = Union[str, "os.PathLike[str]"]
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"}
MAX_TEXT_BYTES = 1 << 30
MILLIMETRE = 0.001


def existing(path: PathLike) -> Path:
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder")
    return Path(path)


def cache_folder() -> Path:
    """Give the folder for what can be made again: engines, exported models, extracted skeletons."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("MMHRI_CACHE") or Path(home, "mmhri"))


def pictures_in(folder: PathLike) -> list[Path]:
    """List a folder's pictures as a person would order them: 1, 2, 10."""

    def order(path: Path) -> list:
        parts = re.split(r"(\d+(?:\.\d+)?)", path.stem.lower())
        return [float(part) if index % 2 else part for index, part in enumerate(parts)]

    visible = (path for path in existing(folder).iterdir() if not path.name.startswith("."))
    return sorted(sorted(p for p in visible if p.suffix.lower() in IMAGE_SUFFIXES), key=order)


@contextmanager
def blamed_on(path: PathLike, expected: str) -> Iterator[None]:
    """Report what goes wrong while a file's content is taken apart as that file's fault."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path}: not {expected}: it lacks {error}") from error
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise InputError(f"{path}: not {expected}: {error}") from error


@contextmanager
def _opened_text(path: PathLike) -> Iterator[TextIO]:
    if existing(path).stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 30} GiB for text")
    with blamed_on(path, "UTF-8 text"), open(path, encoding="utf-8-sig") as file:
        yield file


def read_lines(path: PathLike) -> Iterator[str]:
    with _opened_text(path) as file:
        yield from file


def read_text(path: PathLike) -> str:
    with _opened_text(path) as file:
        return file.read()


def read_json(path: PathLike) -> Any:
    with blamed_on(path, "valid JSON"):
        return json.loads(read_text(path))


def read_image(path: PathLike, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    """Read a picture; by default as upright 8-bit BGR."""
    try:
        image = cv2.imdecode(np.fromfile(existing(path), np.uint8), flags)
    except cv2.error as error:  # an empty file, or one that its header shows to be too large
        if "CV_IO_MAX_IMAGE" in str(error):
            raise InputError(f"{path}: is past the limit on a picture's size") from error
        image = None
    if image is None:
        raise InputError(f"{path}: not a readable image")
    return image


def read_depth(path: PathLike, scale: float = MILLIMETRE) -> np.ndarray:
    """Read a 16-bit depth image whose unit is ``scale`` metres, as float32 metres."""
    raw = read_image(path, cv2.IMREAD_UNCHANGED)
    if raw.dtype != np.uint16 or raw.ndim != 2:
        raise InputError(
            f"{path}: expected one 16-bit channel of depth, got {raw.dtype} of shape {raw.shape}"
        )
    return to_metres(raw, scale)


def to_metres(raw: np.ndarray, scale: float) -> np.ndarray:
    """Scale uint16 depth. A saturated reading is no measurement."""
    metres = np.multiply(raw, scale, dtype=np.float32)
    metres[raw == 0xFFFF] = 0
    return metres


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a scratch path that replaces ``path`` once the block has succeeded."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise InputError(f"{path}: is a folder; expected a file name")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.stem}.{os.getpid()}.partial{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_image(path: PathLike, image: np.ndarray) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(cv2.imencode(scratch.suffix, image)[1].tobytes())
