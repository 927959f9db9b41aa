"""Skeleton files: an .npz with ``keypoints`` (T, 10, 4), ``time`` (T), and perhaps ``hands``."""

from __future__ import annotations

import zipfile
import zlib
from typing import Generator, NamedTuple

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, atomic, blamed_on, existing
from mmhri.runtime.frames import SkeletonFrame
from mmhri.runtime.gestures.hand_features import NO_HANDS

FORMAT_VERSION = 1  # ``hands`` is optional, and a reader that does not know it passes over it
MAX_BYTES = 2 << 30


class Track(NamedTuple):
    """One person over time: (T) seconds, (T, 10, 4) joints, and (T, 2, columns) hands."""

    times: np.ndarray
    skeletons: np.ndarray
    hands: np.ndarray

    def at(self, frames: np.ndarray | slice) -> Track:
        return Track(self.times[frames], self.skeletons[frames], self.hands[frames])


def _read_arrays(path: PathLike) -> Track:
    with zipfile.ZipFile(existing(path)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
    with np.load(path, allow_pickle=False) as arrays:
        if arrays.get("format_version", 1) > FORMAT_VERSION:
            raise InputError("has a newer format than this mmhri reads; upgrade mmhri")
        times, keypoints = arrays["time"].astype(float), arrays["keypoints"].astype(np.float32)
        if "hands" in arrays:
            return Track(times, keypoints, arrays["hands"].astype(np.float32))
        return Track(times, keypoints, np.broadcast_to(NO_HANDS, (times.size, *NO_HANDS.shape)))


def read_track(path: PathLike) -> Track:
    """Read a skeleton file. Its times count from its first frame."""
    try:
        with blamed_on(path, "a skeleton file"):
            times, keypoints, hands = _read_arrays(path)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: not a skeleton file, or a damaged one: {error}") from error
    if times.ndim != 1 or keypoints.shape != (len(times), 10, 4) or not len(times):
        raise InputError(
            f"{path}: expected keypoints of shape (T, 10, 4) and time of shape (T), "
            f"got {keypoints.shape} and {times.shape}"
        )
    if not np.isfinite(times).all():
        raise InputError(f"{path}: time[{np.isfinite(times).argmin()}] is not a number")
    expected = (len(times), *NO_HANDS.shape)
    if hands.shape != expected or not np.isfinite(hands).all():
        raise InputError(f"{path}: expected finite hands of shape {expected}, got {hands.shape}")
    return Track(times - times[0], keypoints, hands)


def read_skeletons(path: PathLike) -> tuple[np.ndarray, np.ndarray]:
    """Give (T) seconds from the first frame, and (T, 10, 4) keypoints."""
    track = read_track(path)
    return track.times, track.skeletons


def write_skeletons(
    path: PathLike, times: np.ndarray, keypoints: np.ndarray, hands: np.ndarray | None = None
) -> None:
    arrays: dict = dict(format_version=FORMAT_VERSION, time=times, keypoints=keypoints)
    if hands is not None:
        arrays["hands"] = hands.astype(np.float16)
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def skeleton_frames(path: PathLike) -> Generator[SkeletonFrame, None, None]:
    for time, keypoints, hands in zip(*read_track(path)):
        yield SkeletonFrame(keypoints, float(time), hands)
