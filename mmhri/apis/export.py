"""From a checkpoint to a checked bundle, through mmdeploy."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Sequence

import numpy as np
import torch
from mmdeploy.apis import build_task_processor, torch2onnx
from mmdeploy.utils import get_backend, get_ir_config
from mmengine import Config

import mmhri.deploy  # noqa: F401 (registers the codebase before mmdeploy looks for it)
from mmhri.runtime.engines import load_engine
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike


def export_bundle(
    deploy_cfg: Config,
    model_cfg: Config,
    checkpoint: str,
    out: PathLike,
    inputs: Sequence[str] = (),
) -> dict[str, float]:
    """Write a bundle, unless it disagrees with PyTorch; give each output's largest difference.

    Args:
        inputs: Pictures or skeleton files to check on. By default, the config's validation data.
    """
    task = build_task_processor(model_cfg, deploy_cfg, "cpu")
    model = task.build_pytorch_model(checkpoint)
    examples = list(task.examples(inputs))
    with TemporaryDirectory() as folder:
        torch2onnx(examples[0], folder, "model.onnx", deploy_cfg, model_cfg, checkpoint, "cpu")
        bundle = task.bundle(str(Path(folder, "model.onnx")))
    backend, names = get_backend(deploy_cfg).value, get_ir_config(deploy_cfg)["output_names"]
    engines = [
        (load_engine(bundle.graphs[name], backend), part) for name, (part, _) in task.parts.items()
    ]
    worst = np.zeros(len(names))
    for example in examples:
        exported = [output for engine, part in engines for output in engine(*example[part])]
        with torch.no_grad():
            expected = model(*map(torch.from_numpy, example))
        worst = np.maximum(worst, [np.abs(a - b.numpy()).max() for a, b in zip(exported, expected)])
    for name, difference, tolerance in zip(names, worst, task.tolerances):
        if not difference <= tolerance:
            raise InputError(
                f"{checkpoint}: not exported: its {name} differ from PyTorch's by "
                f"{difference:.2g}, and the limit is {tolerance:g}"
            )
    bundle.save(out)
    return dict(zip(names, worst.tolist()))
