"""Publishing the default interaction model: its head, and its graphs without their large weights.

``mmhri.runtime.interactions.default_model`` puts the weights back.
"""

import io
import json
import warnings
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from mmengine import Config
from onnx import numpy_helper
from safetensors.numpy import load_file, save
from torch import Tensor, nn

from mmhri.compat.checkpoints import load_weights, save_weights
from mmhri.deploy.export import export_bundle
from mmhri.deploy.quantization import int8_throughout
from mmhri.engine.configs import MIM, load_config
from mmhri.models.detectors.frozen_detr import FrozenDETRPairs
from mmhri.registry import MODELS
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike, atomic, read_image
from mmhri.runtime.interactions.default_model import Gap, detr_file, filled
from mmhri.runtime.interactions.detector import letterbox

DEPLOY_CONFIGS = dict(int8="pairs_onnxruntime-int8.py", float16="pairs_tensorrt-fp16.py")
UNUSED_BUFFERS = (".possible", ".is_nothing")  # only SSRT's head reads them
FLOAT16_ERROR = 2e-3  # of a channel's largest weight: a few roundings to float16
FIRST_ROWS = 8  # enough to rule out nearly every wrong tensor quickly

Source = tuple[str, str, np.ndarray]  # a file's role, a tensor's name, and the tensor


def _scales(weight: np.ndarray, tensor: np.ndarray) -> np.ndarray | None:
    """Give the factor for each row that turns ``tensor`` into ``weight``, if there are such."""
    step = 1.0 if np.issubdtype(weight.dtype, np.integer) else 0.0
    weight, tensor = weight.astype(np.float32), tensor.astype(np.float32)
    peaks = np.abs(weight).max(1)
    signs = np.sign((weight * tensor).sum(1))
    scales = signs * peaks / np.maximum(np.abs(tensor).max(1), np.float32(1e-30))
    errors = np.abs(weight - tensor * scales[:, None]).max(1)
    tiniest = np.finfo(np.float16).smallest_subnormal
    return scales if (errors <= FLOAT16_ERROR * peaks + step + tiniest).all() else None


def _origin(weight: np.ndarray, sources: Sequence[Source]) -> tuple[Gap, np.ndarray | None] | None:
    """Find by value the tensor that a weight was made from, since exporters rename weights."""
    for (file, name, tensor), transposed in product(sources, (False, True)):
        rows = tensor.reshape(len(tensor), -1)
        turned = weight.T if transposed else weight
        if len(turned) != len(rows) or (transposed and weight.ndim != 2):
            continue
        turned = turned.reshape(rows.shape)
        if _scales(turned[:FIRST_ROWS], rows[:FIRST_ROWS]) is None:
            continue
        gap = Gap(0, file, name, transposed, None, weight.dtype.name)
        if weight.dtype.kind == "f" and np.array_equal(turned, rows.astype(weight.dtype)):
            return gap, None
        if file == "detr" and (scales := _scales(turned, rows)) is not None:
            return gap, scales
    return None


def _sources_by_size(detr: Path, head: Path) -> dict[int, list[Source]]:
    """List all that the head has learnt, so that any head fits the graphs, and DETR's matrices."""
    by_size: dict[int, list[Source]] = defaultdict(list)
    for name, tensor in load_file(head).items():
        if not name.endswith(UNUSED_BUFFERS):
            by_size[tensor.size].append(("head", name, tensor))
    for name, tensor in load_file(detr).items():
        if tensor.ndim > 1:
            by_size[tensor.size].append(("detr", name, tensor))
    return by_size


def with_gaps(bundle: Bundle, detr: Path, head: Path) -> tuple[dict, dict[str, np.ndarray]]:
    """Cut from a bundle's graph what the files supply. Give the notes and the arrays to ship."""
    by_size = _sources_by_size(detr, head)
    tensors = {(file, name): each for same in by_size.values() for file, name, each in same}
    precision = bundle.settings["precision"]
    model = onnx.load_from_string(bundle.graphs["pairs"])
    for initializer in model.graph.initializer:  # store each as plain bytes, its last field
        weight = numpy_helper.to_array(initializer)
        initializer.CopyFrom(numpy_helper.from_array(weight, initializer.name))
    graph = model.SerializeToString()

    rest, arrays = bytearray(), {}
    gaps: list[Gap] = []
    start = checksum = 0
    for initializer in model.graph.initializer:
        weight = numpy_helper.to_array(initializer)
        if not weight.ndim or (origin := _origin(weight, by_size[weight.size])) is None:
            continue
        gap, scales = origin
        if scales is not None:
            scales_name = f"{precision}.scales.{len(gaps)}"
            gap, arrays[scales_name] = gap._replace(scales=scales_name), scales
        if gap.file == "detr":
            checksum = zlib.crc32(gap.weight(tensors["detr", gap.tensor], scales).data, checksum)
        stored = initializer.SerializeToString()
        end = graph.index(stored, start) + len(stored)
        rest += graph[start : end - weight.nbytes]
        gaps.append(gap._replace(offset=len(rest)))
        start = end
    rest += graph[start:]

    cut = {(gap.file, gap.tensor) for gap in gaps}
    for file, name in tensors.keys() - cut:
        if file == "head":
            raise InputError(f"{head}: {name} is not among the {precision} graph's weights")
    arrays[precision] = np.frombuffer(zlib.compress(rest, 9), np.uint8)
    return dict(settings=bundle.settings, gaps=gaps, detr_crc32=checksum), arrays


def save_graphs(bundles: Sequence[Bundle], detr: Path, head: Path, out: PathLike) -> None:
    """Write bundles of different precisions as one file, once it is seen to fill again."""
    metadata, arrays = {}, {}
    for bundle in bundles:
        notes, own_arrays = with_gaps(bundle, detr, head)
        metadata[bundle.settings["precision"]] = json.dumps(notes)
        arrays.update(own_arrays)
    with atomic(out) as scratch:
        scratch.write_bytes(save(arrays, metadata))
        for precision in metadata:
            onnx.checker.check_model(filled(scratch, precision, detr, head)[1])


def publish_head(model_cfg: Config, checkpoint: str, out: PathLike) -> None:
    """Save a checkpoint's head in float16, with DETR's class rows as they are."""
    model = MODELS.build(model_cfg.model)
    names = load_weights(model, checkpoint)
    state = {
        name: weight if "object_classifier" in name else weight.half()
        for name, weight in model.own_state().items()
    }
    save_weights(out, state, names)


def publish_graphs(model_cfg: Config, head: Path, out: PathLike, pictures: Sequence[str]) -> None:
    """Save the graphs for every head of this shape. The pictures calibrate and check them."""
    bundles = []
    with TemporaryDirectory() as folder:
        exported = Path(folder, "exported.mmhri")
        for config in DEPLOY_CONFIGS.values():
            deploy_cfg = load_config(MIM / "deploy" / config)
            export_bundle(deploy_cfg, model_cfg, str(head), exported, pictures)
            bundles.append(Bundle.load(exported, "hoi"))
    save_graphs(bundles, detr_file(), head, out)


class _DETRAlone(nn.Module):
    def __init__(self, model: FrozenDETRPairs) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor]:
        return self.model.run_detr(self.model.normalised(pixels, shapes), shapes)


def int8_detr(model: FrozenDETRPairs, pictures: Sequence[str]) -> tuple[bytes, tuple[int, int]]:
    """Give the CPU's graph up to the head, for the head to train on, and its width and height."""
    deploy_cfg = load_config(MIM / "deploy" / DEPLOY_CONFIGS["int8"])
    size = deploy_cfg.onnx_config.input_shape
    examples = [letterbox(read_image(path), size) for path in pictures]
    graph: Any = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # shapes are static by design
        torch.onnx.export(
            _DETRAlone(model).eval(),
            tuple(map(torch.from_numpy, examples[0])),
            graph,
            opset_version=deploy_cfg.onnx_config.opset_version,
            do_constant_folding=False,
            dynamo=False,
        )
    pattern = deploy_cfg.int8_throughout
    return int8_throughout(graph.getvalue(), pattern, examples, seven_bits=False), size
