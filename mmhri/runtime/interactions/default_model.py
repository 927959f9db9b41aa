"""The default interaction model, put together without torch or ONNX's own library.

DETR is too large to ship. The package holds the model's graphs with a gap where each of DETR's
matrices or the head's weights was, and a note of the tensor that fills it.
``mmhri.deploy.default_hoi`` writes them.
"""

from __future__ import annotations

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from mmhri.runtime.engines.bundle import SHIPPED, Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, cache_folder, existing

DETR = "facebook/detr-resnet-50"
DETR_REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
DETR_FILE = "model.safetensors"
DETR_BYTES = 166_587_896
HEAD = SHIPPED / "hoi_default.safetensors"
GRAPHS = SHIPPED / "hoi_graphs.safetensors"


class Gap(NamedTuple):
    """Where a weight was cut from a serialised graph, and how to make it again.

    Attributes:
        offset: In bytes, in the graph that has the gaps.
        file, tensor: ``detr`` or ``head``, and the name of a tensor in that file.
        scales: The name of a factor for each output channel, which holds a folded batch norm and
            the quantiser's step. None if the tensor is used as it is.
    """

    offset: int
    file: str
    tensor: str
    transposed: bool
    scales: str | None
    dtype: str

    def weight(self, tensor: np.ndarray, scales: np.ndarray | None) -> np.ndarray:
        rows = tensor.reshape(len(tensor), -1)  # (output channels, the rest)
        if scales is not None:
            rows = rows * scales[:, None]
        if np.issubdtype(self.dtype, np.integer):
            rows = np.rint(rows)
        return np.ascontiguousarray(rows.T if self.transposed else rows, self.dtype)


def detr_file(folder: PathLike | None = None) -> Path:
    """Give DETR's weights: those in a folder, or else the pinned ones, downloaded once."""
    if folder is not None:
        return existing(existing(folder) / DETR_FILE)
    # The hub's library takes longer to import than a picture takes, so remember its answer.
    link = cache_folder() / f"detr-{DETR_REVISION[:12]}.safetensors"
    if link.is_file():
        return link.resolve()
    path = _download()
    with suppress(OSError):  # a cache that cannot be written costs only time
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(path)
    return path


def _download() -> Path:
    """Given a revision that it has cached, the library opens no connection."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(DETR, DETR_FILE, revision=DETR_REVISION)).resolve()
    except Exception as error:  # each release of the library raises its HTTP client's own errors
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(
            f"{DETR}: could not be downloaded from the Hugging Face hub ({cause}); "
            f"without a network, give --detr a folder that holds its {DETR_FILE}"
        ) from error


def filled(graphs: Path, precision: str, detr: Path, head: Path) -> tuple[dict, bytes]:
    """Give the settings and the whole graph for one of the precisions in a file of graphs."""
    with safe_open(graphs, "numpy") as shipped:
        notes = json.loads(shipped.metadata()[precision])
        rest = zlib.decompress(shipped.get_tensor(precision).tobytes())
        gaps = [Gap(*fields) for fields in notes["gaps"]]
        scales = [shipped.get_tensor(gap.scales) if gap.scales else None for gap in gaps]
    wrong = f"{detr}: is damaged, or is not {DETR}; delete it and download it again"
    pieces: list = []
    start = checksum = 0
    try:
        with safe_open(detr, "numpy") as detr_tensors, safe_open(head, "numpy") as head_tensors:
            for gap, factors in zip(gaps, scales):
                if gap.file == "detr":
                    weight = gap.weight(detr_tensors.get_tensor(gap.tensor), factors)
                    checksum = zlib.crc32(weight.data, checksum)
                else:
                    weight = gap.weight(head_tensors.get_tensor(gap.tensor), factors)
                pieces += [rest[start : gap.offset], weight.data]
                start = gap.offset
    except (SafetensorError, ValueError, TypeError) as error:
        raise InputError(wrong) from error
    if checksum != notes["detr_crc32"]:
        raise InputError(wrong)
    return notes["settings"], b"".join([*pieces, rest[start:]])


def default_bundle(on_gpu: bool, detr: PathLike | None = None) -> Bundle:
    """Give the default model in float16 for a GPU, or in INT8 for a CPU."""
    settings, graph = filled(GRAPHS, "float16" if on_gpu else "int8", detr_file(detr), HEAD)
    return Bundle("hoi", settings, dict(pairs=graph))
