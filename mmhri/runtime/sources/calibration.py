"""What the JSON and YAML files of a folder of frames say about its camera."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import MILLIMETRE, blamed_on, read_json, read_text, visible_in
from mmhri.runtime.frames import Intrinsics

SUFFIXES = (".json", ".yaml", ".yml")
LARGEST_FILE = 16 << 20  # bytes; a larger file holds annotations
MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "cam_k", "k", "intrinsics", "intrinsic")
DISTORTION_KEYS = ("distortion", "distortion_coefficients", "dist_coeffs", "coeffs", "d")
SCALE_KEYS = (
    "depth_scale",  # Open3D, BOP and RealSense
    "depth_factor",  # TUM
    "depthmapfactor",  # ORB-SLAM
    "png_depth_scale",  # NICE-SLAM
    "depth_units",  # RealSense
    "depth_unit",
    "depth_shift",  # ScanNet
)
# Sections that describe the colour camera. BOP has one for each frame, named by its number.
SECTION = re.compile(r"cam|camera|colou?r|rgb|(colou?r_|rgb_|camera_)?intrinsics?|\d+")
OTHER_CAMERA = re.compile(r"(?<![a-z])(depth|ir|infra(red)?)(?![a-z])")
# A scale is stated in one of three ways, told apart by its size: metres in a unit (RealSense's
# 0.001), millimetres in a unit (BOP's 0.1 and 1), or units in a metre (Open3D's 1000).
SMALLEST_IN_MILLIMETRES, SMALLEST_PER_METRE = 0.02, 20
# Cameras have their principal point within about 0.05 of the middle.
MOST_OFF_CENTRE = 0.1
# The TUM RGB-D data sets come with no such file. These are the values that their pages give.
TUM_NAME = re.compile(r"rgbd_dataset_freiburg|rgbd_bonn")
TUM_LENS, TUM_SCALE = Intrinsics(525, 525, 319.5, 239.5), 1 / 5000


@dataclass(frozen=True)
class Camera:
    """The colour camera, as one file has it. ``size`` is width and height, where it is stated."""

    intrinsics: Intrinsics
    size: tuple[int, int] | None = field(compare=False)
    path: Path = field(compare=False)

    def check_size(self, picture: Path, size: tuple[int, ...]) -> None:
        if self.size not in (None, size):
            raise InputError(
                f"{self.path}: is for a width and height of {self.size}, "
                f"but {picture.name} has {size}"
            )
        if self.size is None and self.intrinsics.off_centre(*size) > MOST_OFF_CENTRE:
            raise InputError(
                f"{self.path}: these intrinsics are for another picture size: cx and cy are "
                f"({self.intrinsics.cx:g}, {self.intrinsics.cy:g}), but {picture.name} is "
                f"{size[0]}x{size[1]}; if they are right, state that width and height there"
            )


def _number(value: object) -> float:
    return float(str(value).replace(",", "."))


def _numbers(value: Any) -> np.ndarray:
    """Take a list, a list of rows, or a matrix as ROS and OpenCV write one."""
    listed = value["data"] if isinstance(value, dict) else value
    return np.array([_number(each) for each in np.ravel(listed)])


def _first(fields: dict, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _load(path: Path) -> Any:
    if path.suffix.lower() == ".json":
        return read_json(path)
    import yaml

    text = re.sub(r"^%YAML.*", "", read_text(path))  # OpenCV's first line is not valid YAML
    try:
        # This loader ignores tags and builds nothing but strings, lists and dictionaries.
        return next(yaml.load_all(text, yaml.BaseLoader), None)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error


def _sections(content: Any) -> Iterator[dict]:
    """Give the fields of a file and of its sections, with ``Camera.fx`` as ``fx``."""
    if isinstance(content, dict):
        fields = {key.strip().lower(): value for key, value in content.items()}
        yield {re.sub(r"^(camera1?|rgbd)\.", "", key): value for key, value in fields.items()}
        for key in filter(SECTION.fullmatch, fields):
            yield from _sections(fields[key])


def _matrix(fields: dict) -> np.ndarray | None:
    if "fx" in fields and "fy" in fields:
        cx, cy = (fields[f"pp{axis}" if f"pp{axis}" in fields else f"c{axis}"] for axis in "xy")
        return _numbers([fields["fx"], 0, cx, 0, fields["fy"], cy, 0, 0, 1])
    for key in MATRIX_KEYS:
        with suppress(KeyError, ValueError):  # such short keys mean other things too
            if len(numbers := _numbers(fields[key])) == 9:
                return numbers
    return None


def _camera(path: Path, fields: dict) -> Camera | None:
    matrix = _matrix(fields)
    if matrix is None:
        return None
    model = str(_first(fields, "distortion_model", "type")).lower()
    fisheye = fields.get("fisheye") is True or bool(re.search("equidistant|fisheye|kannala", model))
    distortion = _first(fields, *DISTORTION_KEYS)
    if distortion is None:
        names = "k1 k2 k3 k4" if fisheye else "k1 k2 p1 p2 k3 k4 k5 k6"
        distortion = [fields.get(name, 0) for name in names.split()]
    intrinsics = Intrinsics.from_matrix(matrix, _numbers(distortion).tolist(), fisheye)
    width, height = (_first(fields, side, f"image_{side}", side[0]) for side in ("width", "height"))
    size = (round(_number(width)), round(_number(height))) if width and height else None
    return Camera(intrinsics, size, path)


def _positive(path: Path, key: str, value: object) -> float:
    with blamed_on(path, f"a valid {key}"):
        if not 0 < (number := _number(value)) < np.inf:
            raise InputError(f"expected a positive {key}, got {value}")
    return number


def _in_metres(scale: float) -> float:
    if scale < SMALLEST_IN_MILLIMETRES:
        return scale
    return scale * MILLIMETRE if scale < SMALLEST_PER_METRE else 1 / scale


class Calibration:
    """Reads a folder's files. Those about something else are passed over, even if broken."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sections: list[tuple[Path, dict]] = []
        self.unread: list[InputError] = []
        for path in visible_in(folder):
            small = path.is_file() and path.stat().st_size <= LARGEST_FILE
            if small and path.suffix.lower() in SUFFIXES:
                try:
                    self.sections += [(path, fields) for fields in _sections(_load(path))]
                except InputError as error:
                    self.unread.append(error)

    def _agreed(self, found: list[tuple[Path, Any]], about: str) -> Any:
        """Give the one value that the files state, or None."""
        found = [each for each in found if not OTHER_CAMERA.search(each[0].stem.lower())] or found
        if len({value for _, value in found}) > 1:
            names = " and ".join(dict.fromkeys(path.name for path, _ in found))
            raise InputError(f"{self.folder}: the {about} in {names} disagree; keep only one")
        return found[0][1] if found else None

    def _is_tum(self) -> bool:
        listing = self.folder / "rgb.txt"  # its header names the recording
        text = read_text(listing) if listing.is_file() else ""
        return bool(TUM_NAME.search(f"{self.folder.resolve().name} {text}"))

    def camera(self) -> Camera:
        found = []
        for path, fields in self.sections:
            with blamed_on(path, "valid intrinsics"):
                if camera := _camera(path, fields):
                    found.append((path, camera))
        if camera := self._agreed(found, "intrinsics"):
            return camera
        if self.unread:
            raise self.unread[0]
        if self._is_tum():
            return Camera(TUM_LENS, (640, 480), self.folder)
        raise InputError(
            f"{self.folder}: has depth, but no JSON or YAML file in it gives fx, fy, cx and cy "
            "or a camera matrix"
        )

    def depth_scale(self) -> float:
        """Give the metres in a unit of depth."""
        found = []
        for path, fields in self.sections:
            # Replica calls it just "scale", which only beside intrinsics can be taken for this.
            for key in (*SCALE_KEYS, "scale") if "fx" in fields else SCALE_KEYS:
                value = fields.get(key)
                if value is None or str(value).isalpha():  # a unit's name, such as "mm"
                    continue
                scale = _positive(path, key, value)
                if key != "scale" or scale >= SMALLEST_PER_METRE:
                    found.append((path, float(f"{_in_metres(scale):.6g}")))
        stated = self._agreed(found, "depth scales")
        return stated or (TUM_SCALE if self._is_tum() else MILLIMETRE)

    def fps(self) -> float | None:
        """Take the rate beside the intrinsics, or else any that is stated."""
        stating = [(path, fields) for path, fields in self.sections if "fps" in fields]
        for path, fields in stating:
            with blamed_on(path, "valid intrinsics"):
                if _matrix(fields) is not None:
                    return _positive(path, "fps", fields["fps"])
        for path, fields in stating:
            with suppress(InputError):
                return _positive(path, "fps", fields["fps"])
        return None
