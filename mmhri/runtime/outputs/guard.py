"""Refusing, before any work is done, an output that would destroy something."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Hashable, Iterable

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, is_stream
from mmhri.runtime.outputs.kinds import KINDS, can_be_added_to
from mmhri.runtime.sources.rgbd_folder import COLOR_FOLDERS, DEPTH_FOLDERS, MANIFEST
from mmhri.runtime.urls import safe_name

RESERVED_NAMES = (MANIFEST, "metadata.yaml", "spans.csv")  # these change how a folder is read


def _identity(path: PathLike) -> Hashable:
    """Links, and names in another letter case on Windows and macOS, are the same file."""
    if os.path.exists(path):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def _joins_an_input(path: Path, inputs: set[Hashable]) -> bool:
    """Say whether a new file would be read as a part of an input folder."""
    folder = Path(os.path.realpath(path)).parent
    if folder.name.lower() in COLOR_FOLDERS + DEPTH_FOLDERS and _identity(folder.parent) in inputs:
        return True
    return path.name.lower() in RESERVED_NAMES and _identity(folder) in inputs


def _check_kind(path: Path, kind: str, live: bool) -> None:
    description, is_one = KINDS[kind]
    if path.is_dir() and kind != "recording":
        raise InputError(f"{path}: is a folder; expected a file name")
    empty = not (any(path.iterdir()) if path.is_dir() else path.stat().st_size)
    if not (empty or is_one(path) or (live and can_be_added_to(path, kind))):
        raise InputError(
            f"{path}: exists and is not {description}, so mmhri will not overwrite it; "
            "give another name, or remove it"
        )


def check_outputs(
    inputs: Iterable[PathLike], outputs: Iterable[tuple[str, PathLike]], live: bool = False
) -> None:
    """Raise ``InputError`` unless each (kind, path) is new or an earlier output of that kind."""
    read = set(map(_identity, inputs))
    written: set[Hashable] = set()
    for kind, path in outputs:
        if path == "-" or is_stream(path):
            continue
        if re.match(r"\w\w+:[/\\]", str(path)):  # a URL, and not a Windows drive
            raise InputError(f"{safe_name(path)}: expected the name of a file to write")
        identity = _identity(path)
        if identity in read or identity in written:
            raise InputError(f"{path}: would overwrite an input or another output")
        if _joins_an_input(Path(path), read):
            raise InputError(f"{path}: would overwrite or become a part of an input")
        if os.path.exists(path):
            _check_kind(Path(path), kind, live)
        written.add(identity)
