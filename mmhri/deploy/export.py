"""From a checkpoint to a checked bundle, through mmdeploy."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Sequence

import torch
from mmdeploy.apis import build_task_processor, torch2onnx
from mmdeploy.utils import get_backend
from mmengine import Config

from mmhri.engine.configs import sized_for
from mmhri.runtime.engines import available_cores, is_usable, load_engine
from mmhri.runtime.engines.bundle import INT8, Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike


def _differences(task: Any, bundle: Bundle, examples: list, expected: list, exact: bool) -> dict:
    """Run the bundle on its own back end, or in ONNX Runtime if that is not on this machine."""
    backend = get_backend(task.deploy_cfg).value
    backend = backend if is_usable(backend) and not exact else "onnxruntime"
    actual: list[list] = [[] for _ in examples]
    for name, (part, _) in task.parts.items():
        graph = bundle.graphs.get(name + INT8, bundle.graphs[name])
        engine = load_engine(graph, backend, available_cores())
        for outputs, example in zip(actual, examples):
            outputs += engine(*example[part])
    differences = task.differences(expected, actual, exact)
    for name, (difference, limit) in differences.items():
        if not difference <= limit:
            raise InputError(
                f"not exported: its {name} differ from PyTorch's by {difference:.2g} in "
                f"{'float32' if exact else task.precision}, and the limit is {limit:g}"
            )
    return {name: difference for name, (difference, _) in differences.items()}


def export_bundle(
    deploy_cfg: Config,
    model_cfg: Config,
    checkpoint: str,
    out: PathLike,
    inputs: Sequence[str] = (),
) -> dict[str, float]:
    """Write a bundle, unless it disagrees with PyTorch; give the differences that were measured.

    Args:
        inputs: Pictures or skeleton files to check and calibrate on. By default, the config's
            validation data.
    """
    model_cfg = sized_for(model_cfg, checkpoint)
    task = build_task_processor(model_cfg, deploy_cfg, "cpu")
    model = task.build_pytorch_model(checkpoint)
    examples = list(task.examples(inputs))
    with torch.no_grad():
        expected = [[out.numpy() for out in model(*map(torch.from_numpy, e))] for e in examples]
    with TemporaryDirectory() as folder:
        torch2onnx(examples[0], folder, "model.onnx", deploy_cfg, model_cfg, checkpoint, "cpu")
        bundle = task.bundle(str(Path(folder, "model.onnx")))
    try:
        differences = _differences(task, bundle, examples[:3], expected[:3], exact=True)
        if task.precision != "float32":
            bundle = task.lowered(bundle, examples)
        if task.precision != "float32" or get_backend(deploy_cfg).value != "onnxruntime":
            differences = _differences(task, bundle, examples, expected, exact=False)
    except InputError as error:
        raise InputError(f"{checkpoint}: {error}") from error
    bundle.save(out)
    return differences
