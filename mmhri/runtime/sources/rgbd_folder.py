"""A folder with color/, depth/ and an intrinsics JSON. ``mmhri record`` writes the same."""

from __future__ import annotations

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Generator, Iterable, Sequence

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import (
    MILLIMETRE,
    PathLike,
    atomic,
    blamed_on,
    pictures_in,
    read_depth,
    read_image,
    read_json,
    write_image,
)
from mmhri.runtime.frames import Frame
from mmhri.runtime.sources.calibration import calibration_in
from mmhri.runtime.sources.pairing import nearest_pairs

FORMAT_VERSION = 1
MANIFEST = "recording.json"
TIMESTAMP = re.compile(r"\d+\.\d+|[1-9]\d{12}(?:\d{3}){0,2}")  # a fraction, or Unix ms, us or ns


def subfolders(folder: Path) -> dict[str, Path]:
    return {path.name.lower(): path for path in folder.iterdir() if path.is_dir()}


def _stamped(*series: Sequence[Path]) -> list[list[tuple[float, Path]]] | None:
    """Give each series as (seconds, path), if every name ends in a timestamp."""
    endings = [[re.search(r"[\d.]*$", path.stem)[0] for path in paths] for paths in series]  # type: ignore[index]
    if not all(TIMESTAMP.fullmatch(ending) for each in endings for ending in each):
        return None
    numbers = [np.array(each, float) for each in endings]
    step = np.median(np.diff(numbers[0])) if len(numbers[0]) > 1 else 0
    unit = next((unit for unit in (1, 1e-3, 1e-6) if step * unit <= 4), 1e-9)
    return [list(zip((each * unit).tolist(), paths)) for each, paths in zip(numbers, series)]


def _counted(folder: Path, colors: list[Path], depths: list[Path], fps: float) -> list[tuple]:
    if len(colors) != len(depths):
        raise InputError(f"{folder}: has {len(colors)} colour and {len(depths)} depth frames")
    numbers = [[re.findall(r"\d+", path.stem) for path in paths] for paths in (colors, depths)]
    # Separate counts give names with nothing in common; a shared count with gaps would mispair.
    if numbers[0] != numbers[1] and set(map(tuple, numbers[0])) & set(map(tuple, numbers[1])):
        odd = next(i for i, (a, b) in enumerate(zip(*numbers)) if a != b)
        raise InputError(f"{folder}: colour {colors[odd].name} meets depth {depths[odd].name}")
    return [(index / fps, *pair) for index, pair in enumerate(zip(colors, depths))]


def _is_ours(folder: Path) -> bool:
    if not (folder / MANIFEST).exists():
        return False
    with blamed_on(folder / MANIFEST, "a recording's manifest"):
        if read_json(folder / MANIFEST).get("format_version", 1) > FORMAT_VERSION:
            raise InputError("has a newer format than this mmhri reads; upgrade mmhri")
    return True


def rgbd_frames(path: PathLike) -> Generator[Frame, None, None]:
    folder = Path(path)
    inside, ours = subfolders(folder), _is_ours(folder)
    if "color" not in inside or not ("depth" in inside or ours):
        raise InputError(f"{folder}: expected an RGB-D folder, with color/ and depth/ in it")
    colors, depths = (pictures_in(inside[k]) if k in inside else [] for k in ("color", "depth"))
    if not colors or not (depths or ours):
        raise InputError(f"{folder}: has {len(colors)} colour and {len(depths)} depth frames")
    calibration, stamped = calibration_in(folder) if depths else None, _stamped(colors, depths)
    fps = calibration.fps if calibration else 30
    pairs = list(nearest_pairs(*stamped)) if stamped else _counted(folder, colors, depths, fps)
    if depths and not any(depth for _, _, depth in pairs):
        raise InputError(
            f"{folder}: by the times in their names, no depth frame is near a colour one"
        )
    for time, color_path, depth_path in pairs:
        color = read_image(color_path)
        if calibration is None or depth_path is None:
            yield Frame(color, time)
            continue
        with blamed_on(depth_path, "a depth frame"):
            depth = read_depth(depth_path, calibration.depth_scale)
            frame = Frame(color, time, depth, calibration.intrinsics)
        if calibration.size not in (None, color.shape[1::-1]):
            raise InputError(
                f"{calibration.path}: is for a width and height of {calibration.size}, "
                f"but {color_path.name} has {color.shape[1::-1]}"
            )
        yield frame


def save_frame(folder: Path, frame: Frame) -> None:
    """Add a frame, named by its time. The folder is whole after each file."""
    if not (folder / MANIFEST).exists():
        lens = {} if frame.intrinsics is None else asdict(frame.intrinsics)
        with atomic(folder / MANIFEST) as scratch:
            fields = dict(lens, format_version=FORMAT_VERSION, depth_scale=MILLIMETRE)
            scratch.write_text(json.dumps(fields))
    if frame.depth is not None:
        millimetres = (np.nan_to_num(frame.depth) / MILLIMETRE).round().clip(0, 0xFFFF)
        write_image(folder / "depth" / f"{frame.time:013.6f}.png", millimetres.astype(np.uint16))
    write_image(folder / "color" / f"{frame.time:013.6f}.jpg", frame.color)


def write_rgbd_folder(folder: Path, frames: Iterable[Frame]) -> None:
    for frame in frames:
        save_frame(folder, frame)
