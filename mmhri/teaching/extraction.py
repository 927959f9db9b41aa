"""Turning recordings into tracks of joints and hands, several at a time and each only once."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mmhri import __version__
from mmhri.runtime.engines import available_cores
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, cache_folder
from mmhri.runtime.gestures.hand_features import hands_of
from mmhri.runtime.people.conversions import skeleton_of
from mmhri.runtime.people.tracking import Tracker
from mmhri.runtime.sources import open_source
from mmhri.runtime.sources.skeleton_file import Track, read_track, write_skeletons
from mmhri.runtime.stream_checks import StreamChecks

CACHE_VERSION = 3  # raise it when the same recording and model would give another track


def tracked(
    tracker: Tracker, frames: Iterable[Any], stopped: Callable[[], bool] = lambda: False
) -> Track:
    """Follow the interactor through some frames, as the robot would."""
    tracker.reset()
    checks, rows = StreamChecks(), []
    for frame in frames:
        if stopped():
            raise InputError("interrupted")
        checks.check_frame(frame)
        pose = tracker.update(frame)
        checks.check_pose(frame, pose)
        rows.append((frame.time, skeleton_of(pose), hands_of(pose)))
    times, skeletons, hands = map(np.array, zip(*rows, strict=True))
    # Hands are rounded as a skeleton file's are, so that a cached track gives the same model.
    return Track(times - times[0], skeletons, hands.astype(np.float16).astype(np.float32))


def _fingerprint(path: Path) -> bytes:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    stats = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return repr(stats).encode()


def _cached(path: Path, make: Callable[[], Track]) -> Track:
    """The cache only saves time, so nothing that is wrong with it matters."""
    with suppress(InputError, OSError):
        return read_track(path)
    track = make()
    with suppress(InputError, OSError):
        write_skeletons(path, *track)
    return track


def extracted(
    recordings: Sequence[Path], pose: PathLike = "default", backend: str = "auto", **options: Any
) -> Iterator[Track | InputError]:
    """Give each recording's track, in order, or why it has none.

    Args:
        options: The keyword arguments of ``open_source``.
    """
    bundle, local = Bundle.load(pose, "pose"), threading.local()
    model = hashlib.sha256(b"".join(bundle.graphs.values()))
    model.update(repr([CACHE_VERSION, __version__, bundle.settings, backend, options]).encode())
    stopping = threading.Event()

    def track_video(path: Path) -> Track:
        if not hasattr(local, "tracker"):
            local.tracker = Tracker.from_bundle(bundle, backend, threads=1)
        return tracked(local.tracker, open_source(path, **options).read(), stopping.is_set)

    def extract(path: Path) -> Track | InputError:
        try:
            if path.suffix.lower() == ".npz":
                return read_track(path)
            key = hashlib.sha256(model.digest() + _fingerprint(path)).hexdigest()
            cache = cache_folder() / "skeletons" / f"{key[:32]}.npz"
            return _cached(cache, lambda: track_video(path))
        except InputError as error:
            return error if str(path) in str(error) else InputError(f"{path}: {error}")

    with ThreadPoolExecutor(available_cores()) as pool:
        try:
            tracks = pool.map(extract, recordings)
            bar = dict(unit=" recordings", leave=False, disable=None)
            yield from tqdm(tracks, "Finding joints and hands", len(recordings), **bar)
        finally:
            stopping.set()
