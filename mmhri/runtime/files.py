"""Reading users' files with clear errors, and writing files whole or not at all."""

from __future__ import annotations

import errno
import io
import json
import os
import re
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator, TextIO, Union

import cv2
import numpy as np

from mmhri import MAX_SIDE
from mmhri.runtime.errors import InputError
from mmhri.runtime.urls import safe_name

PathLike = Union[str, "os.PathLike[str]"]
IMAGE_SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff", ".jp2",
    ".ppm", ".pgm", ".pbm", ".pnm", ".heic", ".heif", ".hif", ".avif",
}  # fmt: skip
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"mif1", b"avif")  # AVIF is a kind of HEIF
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
STANDARD_OUTPUT = "standard output"
MAX_TEXT_BYTES = 1 << 30
MILLIMETRE = 0.001


def existing(path: PathLike) -> Path:
    if not os.path.exists(path):
        raise InputError(f"{safe_name(path)}: no such file or folder")
    return Path(path)


def is_stream(path: PathLike) -> bool:
    """Say whether a path is a device or a pipe. ``/dev/stdout`` counts even when redirected."""
    if re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)", str(path)):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def cache_folder() -> Path:
    """Give the folder for what can be made again: engines, exported models, extracted skeletons."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("MMHRI_CACHE") or Path(home, "mmhri"))


def visible_in(folder: PathLike) -> list[Path]:
    """List a folder, less its hidden files, as a person would order it: 1, 2, 10."""

    def order(path: Path) -> tuple[list, str]:
        parts = re.split(r"(\d+(?:\.\d+)?)", path.stem.lower())  # text and numbers, in turn
        return [float(part) if index % 2 else part for index, part in enumerate(parts)], path.name

    return sorted((p for p in existing(folder).iterdir() if not p.name.startswith(".")), key=order)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def pictures_in(folder: PathLike) -> list[Path]:
    return [path for path in visible_in(folder) if is_picture(path)]


@contextmanager
def blamed_on(path: PathLike, expected: str) -> Iterator[None]:
    """Report what goes wrong while a file's content is taken apart as that file's fault."""
    try:
        yield
    except InputError as error:
        if str(error).startswith((str(path), safe_name(path))):
            raise
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path}: not {expected}: it lacks {error}") from error
    except (ValueError, TypeError, IndexError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: not {expected}: {error}") from error
    except MemoryError as error:
        raise MemoryError(f"{path}: out of memory while reading it") from error


@contextmanager
def _opened_text(path: PathLike) -> Iterator[TextIO]:
    if existing(path).stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 30} GiB for text")
    with blamed_on(path, "UTF-8 or UTF-16 text"), open(path, "rb") as file:
        yield io.TextIOWrapper(file, json.detect_encoding(file.peek(4)))


def read_lines(path: PathLike) -> Iterator[str]:
    with _opened_text(path) as file:
        yield from file


def read_text(path: PathLike) -> str:
    with _opened_text(path) as file:
        return file.read()


def read_json(path: PathLike) -> Any:
    text = read_text(path)
    with blamed_on(path, "valid JSON"):
        return json.loads(text)


def is_heif(head: bytes) -> bool:
    """Go by a file's first 12 bytes, since phones and chat programs also name these ``.jpg``."""
    return head[4:8] == b"ftyp" and head[8:12] in HEIF_BRANDS


def decode_image(data: np.ndarray, flags: int) -> np.ndarray | None:
    """Decode uint8 data with OpenCV. Give None if it is not a picture."""
    try:
        return cv2.imdecode(data, flags) if len(data) else None
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem:
            raise MemoryError from error
        if "CV_IO_MAX_IMAGE" in str(error):
            raise InputError("is past the limit on a picture's size") from error
        return None


def _decode_with_pillow(content: bytes) -> np.ndarray | None:
    from PIL import Image, ImageOps

    with suppress(ImportError):  # training machines may lack it, and Pillow reads AVIF by itself
        import pillow_heif

        pillow_heif.register_heif_opener()
        if hasattr(pillow_heif, "register_avif_opener"):  # for Pillow before 11.3
            pillow_heif.register_avif_opener()
    try:
        with Image.open(io.BytesIO(content)) as picture:
            if max(picture.size) > MAX_SIDE:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(picture).convert("RGB")
    except Image.DecompressionBombError as error:
        raise InputError("is past the limit on a picture's size") from error
    except (OSError, EOFError, SyntaxError, ValueError, RuntimeError):
        return None
    return cv2.cvtColor(np.asarray(upright), cv2.COLOR_RGB2BGR)


def read_image(path: PathLike, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    """Read a picture; by default as upright 8-bit BGR."""
    file = existing(path)
    with blamed_on(path, "a readable image"):
        content = file.read_bytes()
        # OpenCV reads no HEIC, and before 4.11 it fills a cut JPEG with grey and says nothing.
        perhaps_cut = content.startswith(JPEG_START) and not content.endswith(JPEG_END)
        if flags == cv2.IMREAD_COLOR and (is_heif(content) or perhaps_cut):
            image = _decode_with_pillow(content)
        else:
            image = decode_image(np.frombuffer(content, np.uint8), flags)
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
def writing(path: PathLike, scratch: Path | None = None) -> Iterator[None]:
    """Name the file in the errors of a write, which have no name or that of a scratch file."""
    try:
        yield
    except OSError as error:
        unnamed = error.errno in WRITE_ERRORS and error.filename in (None, "<none>")
        if unnamed or (scratch is not None and str(error.filename) == str(scratch)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a scratch path that replaces ``path`` once the block has succeeded."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise InputError(f"{path}: is a folder; expected a file name")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.stem}.{os.getpid()}.partial{target.suffix}")
    try:
        with writing(path, scratch):
            yield scratch
            scratch.replace(target)
    finally:
        with suppress(OSError):  # it is gone, or could never be made
            scratch.unlink()


def write_image(path: PathLike, image: np.ndarray) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(cv2.imencode(scratch.suffix, image)[1].tobytes())
