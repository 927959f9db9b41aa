"""Bundles: one zip file that holds a model's ONNX graphs and all that is needed to run them."""

from __future__ import annotations

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, atomic, blamed_on, existing

FORMAT_VERSION = 3  # each version adds graphs and settings, so the earlier ones read the same way
SUFFIX = ".mmhri"
INT8 = ".int8"  # ends the name of a graph's quantised copy
MANIFEST = "bundle.json"
MAX_BYTES = 2 << 30  # ONNX's own limit on a graph
SHIPPED = Path(__file__).parents[2] / "weights"


@dataclass(frozen=True)
class Bundle:
    """An exported model.

    Attributes:
        task: ``pose``, ``gestures`` or ``hoi``.
        settings: Plain JSON: class names, input sizes, trigger settings.
        graphs: Serialised ONNX models by name.
    """

    task: str
    settings: dict[str, Any]
    graphs: Mapping[str, bytes]

    @classmethod
    def load(cls, model: PathLike, task: str | None = None) -> Bundle:
        """Open a bundle file, or the shipped model of that name."""
        shipped = SHIPPED / f"{task}_{model}{SUFFIX}"
        path = shipped if isinstance(model, str) and shipped.is_file() else existing(model)
        try:
            with blamed_on(model, "an mmhri bundle"), zipfile.ZipFile(path) as archive:
                return cls._read(archive, task)
        except (zipfile.BadZipFile, zlib.error, IsADirectoryError) as error:
            raise InputError(f"{model}: not an mmhri bundle, or a damaged one: {error}") from error

    @classmethod
    def _read(cls, archive: zipfile.ZipFile, task: str | None) -> Bundle:
        if MANIFEST not in archive.namelist():
            raise InputError("not an mmhri bundle; make one from a checkpoint with tools/deploy.py")
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"has format version {manifest['format_version']} and this mmhri reads up to "
                f"{FORMAT_VERSION}; upgrade mmhri"
            )
        if task not in (None, manifest["task"]):
            raise InputError(f"expected a {task} model, got a {manifest['task']} model")
        graphs = {name: archive.read(f"{name}.onnx") for name in manifest["graphs"]}
        return cls(manifest["task"], manifest["settings"], graphs)

    def save(self, path: PathLike) -> None:
        manifest = dict(
            format_version=FORMAT_VERSION,
            task=self.task,
            graphs=list(self.graphs),
            settings=self.settings,
        )
        with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, indent=1))
            for name, graph in self.graphs.items():
                archive.writestr(zipfile.ZipInfo(f"{name}.onnx"), graph)
