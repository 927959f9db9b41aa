"""From a checkpoint to a checked bundle, through mmdeploy."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from mmdeploy.apis import build_task_processor, torch2onnx
from mmdeploy.utils import get_backend
from mmengine import Config
from tqdm import tqdm

from mmhri.deploy.codebase import TASKS
from mmhri.engine.configs import load_config
from mmhri.engine.zoo import MIM, local_path
from mmhri.runtime.engines import available_cores, is_usable, load_engine
from mmhri.runtime.engines.bundle import INT8, Bundle
from mmhri.runtime.errors import InputError
from mmhri.runtime.files import PathLike

EXACT_EXAMPLES = 3  # a wrong graph is wrong on any input
TRACING_PASSES = 10  # tracing takes about as long as this many passes through the network
BAR = "Export, {desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def deploy_config_for(model: torch.nn.Module) -> Config:
    """Give a shipped deploy config whose task takes this kind of model."""
    tasks = [name for name, task in TASKS.module_dict.items() if isinstance(model, task.model_type)]
    for path in sorted((MIM / "deploy").glob("*_onnxruntime.py")):
        cfg = load_config(path)
        if cfg.codebase_config.task in tasks:
            return cfg
    raise InputError(f"no bundle is made from a {type(model).__name__}")


def _differences(task: Any, bundle: Bundle, examples: list, expected: list, exact: bool) -> dict:
    """Run the bundle on its own back end, or in ONNX Runtime if that is not on this machine."""
    backend = get_backend(task.deploy_cfg).value
    backend = backend if is_usable(backend) and not exact else "onnxruntime"
    actual: list[list] = [[] for _ in examples]
    for name, (part, _) in task.parts.items():
        graph = bundle.graphs.get(name + INT8, bundle.graphs[name])
        engine = load_engine(graph, backend, available_cores())
        for outputs, example in zip(actual, examples, strict=True):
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
    checkpoint = local_path(str(checkpoint))
    task = build_task_processor(model_cfg, deploy_cfg, "cpu")
    model = task.build_pytorch_model(checkpoint)
    examples = list(task.examples(inputs))
    lower = task.precision != "float32"
    check_again = lower or get_backend(deploy_cfg).value != "onnxruntime"
    few = slice(EXACT_EXAMPLES)
    passes = len(examples) * (1 + lower + check_again) + TRACING_PASSES + len(examples[few])
    with tqdm(
        desc="running PyTorch", total=passes, bar_format=BAR, leave=False, disable=None
    ) as bar:
        expected = []
        for example in examples:
            with torch.no_grad():
                expected.append([out.numpy() for out in model(*map(torch.from_numpy, example))])
            bar.update()

        bar.set_description_str("tracing")
        with TemporaryDirectory() as folder:
            torch2onnx(examples[0], folder, "model.onnx", deploy_cfg, model_cfg, checkpoint, "cpu")
            bundle = task.bundle(str(Path(folder, "model.onnx")))
        bar.update(TRACING_PASSES)

        try:
            bar.set_description_str("checking")
            differences = _differences(task, bundle, examples[few], expected[few], exact=True)
            bar.update(len(examples[few]))
            if lower:
                bar.set_description_str(f"converting to {task.precision}")
                bundle = task.lowered(bundle, examples)
                bar.update(len(examples))
            if check_again:
                bar.set_description_str("checking the result")
                differences = _differences(task, bundle, examples, expected, exact=False)
                bar.update(len(examples))
        except InputError as error:
            raise InputError(f"{checkpoint}: {error}") from error
    bundle.save(out)
    return differences
