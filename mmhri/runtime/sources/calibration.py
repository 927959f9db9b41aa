"""The intrinsics of an RGB-D folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import MILLIMETRE, blamed_on, read_json
from mmhri.runtime.frames import Intrinsics

MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "k")


@dataclass(frozen=True)
class Calibration:
    path: Path
    intrinsics: Intrinsics
    size: tuple[int, int] | None
    depth_scale: float
    fps: float


def _number(value: object) -> float:
    return float(str(value).replace(",", "."))


def _intrinsics(fields: dict) -> Intrinsics | None:
    if "fx" in fields:
        cx, cy = (fields[f"pp{a}" if f"pp{a}" in fields else f"c{a}"] for a in "xy")
        return Intrinsics(*map(_number, (fields["fx"], fields["fy"], cx, cy)))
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
        scale, fps = _number(fields.get("depth_scale", MILLIMETRE)), _number(fields.get("fps", 30))
        if not (0 < scale < np.inf and 0 < fps < np.inf):
            raise InputError(f"expected a positive depth_scale and fps, got {scale} and {fps}")
        if scale == 1:
            raise InputError("a depth_scale of 1 is ambiguous; for millimetres write 0.001")
    # Open3D states units in a metre (1000), RealSense metres in a unit (0.001).
    return Calibration(path, intrinsics, size, min(scale, 1 / scale), fps)


def calibration_in(folder: Path) -> Calibration:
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
