"""Skeleton files: an .npz with ``keypoints`` (T, 10, 4) and ``time`` (T)."""

from __future__ import annotations

import zipfile
import zlib
from typing import Generator

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, atomic, blamed_on, existing
from mmhri.runtime.frames import SkeletonFrame

FORMAT_VERSION = 1
MAX_BYTES = 2 << 30


def read_skeletons(path: PathLike) -> tuple[np.ndarray, np.ndarray]:
    """Give (T) seconds from the first frame, and (T, 10, 4) keypoints."""
    try:
        with blamed_on(path, "a skeleton file"), zipfile.ZipFile(existing(path)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
            with np.load(path, allow_pickle=False) as arrays:
                if arrays.get("format_version", 1) > FORMAT_VERSION:
                    raise InputError("has a newer format than this mmhri reads; upgrade mmhri")
                times, keypoints = arrays["time"].astype(float), arrays["keypoints"].astype("f4")
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a skeleton file, or a damaged one: {error}") from error
    if times.ndim != 1 or keypoints.shape != (len(times), 10, 4) or not len(times):
        raise InputError(
            f"{path}: expected keypoints of shape (T, 10, 4) and time of shape (T), "
            f"got {keypoints.shape} and {times.shape}"
        )
    if not np.isfinite(times).all():
        raise InputError(f"{path}: time[{np.isfinite(times).argmin()}] is not a number")
    return times - times[0], keypoints


def write_skeletons(path: PathLike, times: np.ndarray, keypoints: np.ndarray) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, format_version=FORMAT_VERSION, time=times, keypoints=keypoints)


def skeleton_frames(path: PathLike) -> Generator[SkeletonFrame, None, None]:
    for time, keypoints in zip(*read_skeletons(path)):
        yield SkeletonFrame(keypoints, float(time))
