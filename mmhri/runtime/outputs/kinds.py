"""Telling what an existing file is, so that an output replaces only an earlier one of its kind."""

from __future__ import annotations

import json
import re
import zipfile
from pathlib import Path
from typing import Callable

from mmhri.runtime.outputs.pictures import is_drawn_picture
from mmhri.runtime.outputs.video import VIDEO_SUFFIXES, is_drawn_video
from mmhri.runtime.sources.rgbd_folder import MANIFEST

HEAD_BYTES = 1 << 20
# The keys that tell each kind of JSON Lines, the most particular first.
LINE_KEYS = {
    "training_set": {"interactions", "labelled_by"},
    "interactions": {"frame", "interactions"},
    "poses": {"frame", "keypoints"},
    "events": {"time", "type"},
    "annotations": {"interactions"},
}
CHECKPOINT_SUFFIXES = (".pth", ".pt", ".ckpt", ".safetensors")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _holds(path: Path, text: bytes) -> bool:
    with path.open("rb") as file:
        return any(text in line for line in file)


def _lines_kind(path: Path) -> str | None:
    """Go by the keys on the first two lines, since a power cut may have torn the first."""
    lines = [line for line in _head(path).split(b"\n")[:2] if line.startswith(b'{"source":')]
    keys = {key.decode() for line in lines for key in re.findall(rb'"(\w+)": ?', line)}
    return next((kind for kind, needed in LINE_KEYS.items() if needed <= keys), None)


def can_be_added_to(path: Path, kind: str) -> bool:
    """Adding lines loses nothing, so any text in a log will do, unless it is of another kind."""
    is_log = path.suffix.lower() in (".jsonl", ".ndjson", ".log") and _lines_kind(path) is None
    return kind in LINE_KEYS and is_log and not _head(path).startswith((b"\xff\xfe", b"\xfe\xff"))


def _is_model_labelled(path: Path) -> bool:
    return _lines_kind(path) == "training_set" and not _holds(path, b'"annotator"')


def _is_labelled(path: Path) -> bool:
    return _lines_kind(path) in ("training_set", "interactions")


def _is_offered_tasks(path: Path) -> bool:
    """An export from Label Studio, which holds people's work, also has ``annotations``."""
    return _head(path).startswith(b'[{"data": ') and not _holds(path, b'"annotations":')


def _is_bundle(path: Path, task: str | None = None) -> bool:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("bundle.json") as manifest:
            return task is None or json.load(manifest)["task"] == task
    except (zipfile.BadZipFile, KeyError, ValueError):
        return path.suffix.lower() == ".mmhri" and _head(path).startswith(b"PK")  # a damaged one


def _is_drawing(path: Path) -> bool:
    return is_drawn_video(path) if path.suffix.lower() in VIDEO_SUFFIXES else is_drawn_picture(path)


# For each kind of output: what to call it, and how to tell that an existing file is one.
KINDS: dict[str, tuple[str, Callable[[Path], bool]]] = {
    "events": ("a file of events", lambda path: _lines_kind(path) == "events"),
    "poses": ("a file of poses", lambda path: _lines_kind(path) == "poses"),
    "interactions": ("a file of interactions", lambda path: _lines_kind(path) == "interactions"),
    "training_set": ("a training set that only a model has labelled", _is_model_labelled),
    "corrected_set": ("a training set", _is_labelled),
    "tasks": ("a file of tasks that mmhri wrote", _is_offered_tasks),
    "interface": ("a labelling interface", lambda path: _head(path).startswith(b"<View>")),
    "video": ("a video that mmhri drew", is_drawn_video),
    "picture": ("a picture that mmhri drew", is_drawn_picture),
    "drawings": ("a picture or video that mmhri drew", _is_drawing),
    "recording": ("a recording", lambda path: (path / MANIFEST).is_file()),
    "bundle": ("a bundle", _is_bundle),
    "gestures_bundle": ("a gestures bundle", lambda path: _is_bundle(path, "gestures")),
    "hoi_bundle": ("an interaction bundle", lambda path: _is_bundle(path, "hoi")),
    "checkpoint": ("a checkpoint", lambda path: path.suffix.lower() in CHECKPOINT_SUFFIXES),
}
