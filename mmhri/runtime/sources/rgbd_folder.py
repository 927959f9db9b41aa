"""A folder of frames, with or without depth. ``mmhri record`` writes one."""

from __future__ import annotations

import json
import logging
import re
from dataclasses import asdict
from pathlib import Path
from typing import Generator, Iterable, Optional, Tuple

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import (
    MILLIMETRE,
    PathLike,
    atomic,
    blamed_on,
    is_picture,
    pictures_in,
    read_depth,
    read_image,
    read_json,
    visible_in,
    write_image,
)
from mmhri.runtime.frames import Frame
from mmhri.runtime.sources.calibration import Calibration
from mmhri.runtime.sources.frame_times import DEFAULT_FPS, frame_numbers, times_in
from mmhri.runtime.sources.pairing import nearest_pairs

FORMAT_VERSION = 1
MANIFEST = "recording.json"
COLOR_FOLDERS = ("color", "colour", "rgb", "image", "images")  # TUM has rgb, and Open3D image
DEPTH_FOLDERS = ("depth", "depths")
NOTE_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".csv", ".txt", ".md", ".db", ".ini")
Pair = Tuple[float, Path, Optional[Path]]  # seconds, colour and depth


def subfolder(folder: Path, names: Iterable[str]) -> Path | None:
    """Give the first of these folders that is inside, in any letter case."""
    inside = {path.name.lower(): path for path in folder.iterdir() if path.is_dir()}
    return next((inside[name] for name in names if name in inside), None)


def holds_frames(folder: Path) -> bool:
    """Tell a folder of frames from a folder of videos, which may have a picture too."""
    if subfolder(folder, COLOR_FOLDERS):
        return True
    entries = [path for path in visible_in(folder) if path.suffix.lower() not in NOTE_SUFFIXES]
    return len(entries) > 1 and all(map(is_picture, entries))


def _frame_files(folder: Path) -> tuple[list[Path], list[Path] | None]:
    """Give the colour frames, and the depth frames if the folder is meant to have any."""
    color_folder, depth_folder = subfolder(folder, COLOR_FOLDERS), subfolder(folder, DEPTH_FOLDERS)
    colors = pictures_in(color_folder or folder)
    if depth_folder is not None:
        return colors, pictures_in(depth_folder)
    depths = [path for path in colors if "depth" in path.stem.lower()]  # side by side
    if 0 < len(depths) < len(colors):
        return [path for path in colors if "depth" not in path.stem.lower()], depths
    return colors, None


def _is_ours(folder: Path) -> bool:
    """Another program's file may have the manifest's name, but not its ``format_version``."""
    manifest = read_json(folder / MANIFEST) if (folder / MANIFEST).exists() else None
    if not (isinstance(manifest, dict) and "format_version" in manifest):
        return False
    with blamed_on(folder / MANIFEST, "a recording's manifest"):
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError("has a newer format than this mmhri reads; upgrade mmhri")
    return True


def _stamped(paths: list[Path], has_rate: bool) -> list[tuple[float, Path]] | None:
    """Give (seconds, path) in order of time, if the names hold times."""
    times = times_in([path.stem for path in paths], has_rate) if paths else np.empty(0)
    return None if times is None else sorted(zip(times.tolist(), paths))


def _counted(folder: Path, colors: list[Path], depths: list[Path], fps: float) -> list[Pair]:
    times = (frame_numbers([path.stem for path in colors]) / fps).tolist()
    if not depths:
        return [(time, color, None) for time, color in zip(times, colors)]
    if len(colors) != len(depths):
        raise InputError(f"{folder}: has {len(colors)} colour and {len(depths)} depth frames")
    color_numbers, depth_numbers = (
        [tuple(re.findall(r"\d+", path.stem)) for path in paths] for paths in (colors, depths)
    )
    # Separate counts give names with nothing in common; a shared count with gaps would mispair.
    if set(color_numbers) & set(depth_numbers):
        for color, depth, first, second in zip(colors, depths, color_numbers, depth_numbers):
            if first != second:
                raise InputError(f"{folder}: colour {color.name} meets depth {depth.name}")
    return list(zip(times, colors, depths))


def _pairs(folder: Path, colors: list[Path], depths: list[Path], fps: float | None) -> list[Pair]:
    """Pair by the times in the names, or else in counting order."""
    has_rate = fps is not None and len(depths) in (0, len(colors))  # so that counting can work
    timed_colors, timed_depths = _stamped(colors, has_rate), _stamped(depths, has_rate)
    if timed_colors is None or timed_depths is None:
        if fps is None and not depths and len(colors) > 1:
            logging.getLogger("mmhri").warning(
                "%s: its names hold no times; taking %g frames a second, which --fps sets",
                folder,
                DEFAULT_FPS,
            )
        return _counted(folder, colors, depths, fps or DEFAULT_FPS)
    pairs = list(nearest_pairs(timed_colors, timed_depths))
    if depths and not any(depth for _, _, depth in pairs):
        raise InputError(
            f"{folder}: by the times in their names, no depth frame is near a colour one"
        )
    return pairs


def rgbd_frames(path: PathLike, fps: float | None = None) -> Generator[Frame, None, None]:
    """Give a folder's frames at the times in their names, or else at ``fps``."""
    folder = Path(path)
    ours = _is_ours(folder)
    colors, depths = _frame_files(folder)
    if not colors and depths is None:
        raise InputError(f"{folder}: holds no pictures, and no color/ or rgb/ folder with any")
    if not colors or (depths == [] and not ours):
        raise InputError(f"{folder}: has {len(colors)} colour and {len(depths or [])} depth frames")
    calibration = Calibration(folder)
    pairs = _pairs(folder, colors, depths or [], fps or calibration.fps())
    camera = calibration.camera() if depths else None
    scale = calibration.depth_scale() if depths else MILLIMETRE
    for time, color_path, depth_path in pairs:
        color = read_image(color_path)
        depth = None if depth_path is None else read_depth(depth_path, scale)
        with blamed_on(depth_path or color_path, "a frame"):
            frame = Frame(color, time, depth, camera.intrinsics if camera else None)
        if camera is not None and not ours:  # ours were taken from the frames themselves
            camera.check_size(color_path, color.shape[1::-1])
        yield frame


def folder_length(path: PathLike) -> int:
    return len(_frame_files(Path(path))[0])


def save_frame(folder: Path, frame: Frame) -> None:
    """Add a frame, named by its time. The folder is whole after each file."""
    if not (folder / MANIFEST).exists():
        fields: dict = dict(format_version=FORMAT_VERSION, depth_scale=MILLIMETRE)
        if frame.intrinsics is not None:
            fields.update(asdict(frame.intrinsics))
        with atomic(folder / MANIFEST) as scratch:
            scratch.write_text(json.dumps(fields))
    name = f"{frame.time:013.6f}"
    if frame.depth is not None:
        millimetres = (np.nan_to_num(frame.depth, posinf=0) / MILLIMETRE).round().clip(0, 0xFFFF)
        write_image(folder / "depth" / f"{name}.png", millimetres.astype(np.uint16))
    write_image(folder / "color" / f"{name}.jpg", frame.color)


def write_rgbd_folder(folder: Path, frames: Iterable[Frame]) -> None:
    for frame in frames:
        save_frame(folder, frame)
