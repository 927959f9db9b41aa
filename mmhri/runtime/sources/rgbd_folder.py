"""A folder with color/, depth/ and an intrinsics JSON."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Generator, Iterable

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import (
    MILLIMETRE,
    PathLike,
    blamed_on,
    pictures_in,
    read_depth,
    read_image,
    read_json,
    write_image,
)
from mmhri.runtime.frames import Frame, Intrinsics

MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "k")


@dataclass(frozen=True)
class Calibration:
    path: Path
    intrinsics: Intrinsics
    size: tuple[int, int] | None
    depth_scale: float
    fps: float


def _intrinsics(fields: dict) -> Intrinsics | None:
    if "fx" in fields:
        cx, cy = (fields[f"pp{a}" if f"pp{a}" in fields else f"c{a}"] for a in "xy")
        return Intrinsics(*map(float, (fields["fx"], fields["fy"], cx, cy)))
    for matrix in (fields[key] for key in MATRIX_KEYS if key in fields):
        k = np.array(matrix["data"] if isinstance(matrix, dict) else matrix, float).reshape(3, 3)
        k = k.T if k[2, :2].any() else k  # Open3D writes columns, ROS rows
        return Intrinsics(*k[[0, 1, 0, 1], [0, 1, 2, 2]].tolist())
    return None


def read_calibration(path: Path) -> Calibration | None:
    """Read Open3D, ROS or plain intrinsics; give None for a JSON file that is something else."""
    content = read_json(path)
    if not isinstance(content, dict):
        return None
    fields = {key.strip().lower(): value for key, value in content.items()}
    with blamed_on(path, "valid intrinsics"):
        intrinsics = _intrinsics(fields)
        if intrinsics is None:
            return None
        size = (int(fields["width"]), int(fields["height"])) if "width" in fields else None
        scale, fps = float(fields.get("depth_scale", MILLIMETRE)), float(fields.get("fps", 30))
        if not (0 < scale < np.inf and 0 < fps < np.inf):
            raise InputError(f"expected a positive depth_scale and fps, got {scale} and {fps}")
        if scale == 1:
            raise InputError("a depth_scale of 1 is ambiguous; for millimetres write 0.001")
    # Open3D states units in a metre (1000), RealSense metres in a unit (0.001).
    return Calibration(path, intrinsics, size, min(scale, 1 / scale), fps)


def _calibration_in(folder: Path) -> Calibration:
    files = [
        p for p in sorted(folder.iterdir()) if p.suffix.lower() == ".json" and p.name[0] != "."
    ]
    found = [calibration for calibration in map(read_calibration, files) if calibration]
    if not found:
        raise InputError(f"{folder}: no JSON file in it gives fx, fy, cx and cy or a camera matrix")
    if len({(c.intrinsics, c.depth_scale, c.fps) for c in found}) > 1:
        names = " and ".join(calibration.path.name for calibration in found)
        raise InputError(f"{folder}: {names} disagree; keep only the colour camera's")
    return found[0]


def _pairs(folder: Path) -> list[tuple[Path, Path]]:
    inside = {path.name.lower(): path for path in folder.iterdir() if path.is_dir()}
    if not {"color", "depth"} <= inside.keys():
        raise InputError(f"{folder}: expected an RGB-D folder, with color/ and depth/ in it")
    colors, depths = pictures_in(inside["color"]), pictures_in(inside["depth"])
    if len(colors) != len(depths) or not colors:
        raise InputError(f"{folder}: has {len(colors)} colour and {len(depths)} depth frames")
    numbers = [[re.findall(r"\d+", path.stem) for path in paths] for paths in (colors, depths)]
    # Separate clocks give names with nothing in common; a shared count with gaps would mispair.
    if numbers[0] != numbers[1] and set(map(tuple, numbers[0])) & set(map(tuple, numbers[1])):
        odd = next(i for i, (a, b) in enumerate(zip(*numbers)) if a != b)
        raise InputError(f"{folder}: colour {colors[odd].name} meets depth {depths[odd].name}")
    return list(zip(colors, depths))


def rgbd_frames(folder: PathLike) -> Generator[Frame, None, None]:
    pairs, calibration = _pairs(Path(folder)), _calibration_in(Path(folder))
    for index, (color_path, depth_path) in enumerate(pairs):
        color, depth = read_image(color_path), read_depth(depth_path, calibration.depth_scale)
        with blamed_on(depth_path, "a depth frame"):
            frame = Frame(color, index / calibration.fps, depth, calibration.intrinsics)
        if calibration.size not in (None, color.shape[1::-1]):
            raise InputError(
                f"{calibration.path}: is for a width and height of {calibration.size}, "
                f"but {color_path.name} has {color.shape[1::-1]}"
            )
        yield frame


def write_rgbd_folder(folder: Path, frames: Iterable[Frame], fps: float) -> None:
    """Save frames that have depth, in the layout that ``rgbd_frames`` reads."""
    for index, frame in enumerate(frames):
        if frame.depth is None or frame.intrinsics is None:
            raise InputError(f"{folder}: frame {index} has no depth to save")
        millimetres = (np.nan_to_num(frame.depth) / MILLIMETRE).round().clip(0, 0xFFFF)
        write_image(folder / "color" / f"{index:06d}.jpg", frame.color)
        write_image(folder / "depth" / f"{index:06d}.png", millimetres.astype(np.uint16))
        if not index:
            fields = dict(asdict(frame.intrinsics), depth_scale=MILLIMETRE, fps=fps)
            (folder / "intrinsics.json").write_text(json.dumps(fields))
