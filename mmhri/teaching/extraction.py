"""Turning recordings into skeleton files, several at a time and each only once."""

from __future__ import annotations

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterator, Sequence

import numpy as np

from mmhri import __version__
from mmhri.runtime.engines import available_cores
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, cache_folder
from mmhri.runtime.people.papnet import PoseStages
from mmhri.runtime.people.tracking import Tracker
from mmhri.runtime.pipeline import skeleton_of
from mmhri.runtime.sources import Source, open_source
from mmhri.runtime.sources.skeleton_file import write_skeletons


def _fingerprint(path: Path) -> bytes:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    stats = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return repr(stats).encode()


def extracted(
    recordings: Sequence[Path],
    pose: PathLike = "default",
    backend: str = "auto",
    **topics: str | None,
) -> Iterator[Path | InputError]:
    """Give each recording's skeleton file in the cache, in order, or why it has none."""
    bundle, local = Bundle.load(pose, "pose"), threading.local()
    model = hashlib.sha256(b"".join(bundle.graphs.values()))
    model.update(repr([__version__, bundle.settings, backend, topics]).encode())
    stopping = threading.Event()

    def extract(path: Path) -> Path | InputError:
        if path.suffix.lower() == ".npz":
            return path
        key = hashlib.sha256(model.digest() + _fingerprint(path)).hexdigest()
        target = cache_folder() / "skeletons" / f"{key[:32]}.npz"
        if not target.exists():
            if not hasattr(local, "stages"):
                local.stages = PoseStages.from_bundle(bundle, backend, threads=1)
            try:
                rows = list(_tracked(open_source(path, **topics), local.stages, stopping.is_set))
            except InputError as error:
                return error
            write_skeletons(target, *map(np.array, zip(*rows)))
        return target

    with ThreadPoolExecutor(available_cores()) as pool:
        try:
            yield from pool.map(extract, recordings)
        finally:
            stopping.set()


def _tracked(source: Source, stages: PoseStages, stopped: Callable[[], bool]) -> Iterator[tuple]:
    tracker = Tracker(stages)
    for frame in source.read():
        if stopped():
            raise InputError(f"{source.name}: interrupted")
        yield frame.time, skeleton_of(tracker.update(frame))  # type: ignore[arg-type]
