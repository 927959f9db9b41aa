"""Training and testing through mmengine's runner, with checkpoints loaded safely."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from mmengine import Config
from mmengine.config.utils import _get_external_cfg_base_path
from mmengine.runner import Runner
from mmengine.utils import get_installed_path

from mmhri.compat.checkpoints import class_names, load_weights, use_safe_loader
from mmhri.compat.distributed import allow_cpu_processes
from mmhri.engine.runner import is_unsized, sized
from mmhri.registry import RUNNERS
from mmhri.runtime.bundle import SUFFIX, Bundle
from mmhri.runtime.engines import check_backend
from mmhri.runtime.files import PathLike, existing

MIM = Path(__file__).parent.parent / ".mim"
DEPLOY_CONFIGS = dict(pose="papnet", gestures="aganet", hoi="ssrt")


def load_config(path: PathLike, options: Mapping[str, Any] | None = None) -> Config:
    """Read a config file, or a shipped one such as ``mmhri::aganet/<name>.py``."""
    package, shipped, name = str(path).partition("::")
    if shipped:
        path = _get_external_cfg_base_path(get_installed_path(package), name)
    cfg = Config.fromfile(existing(path))
    cfg.merge_from_dict(dict(options or {}))
    return cfg


def sized_for(cfg: Config, checkpoint: str) -> Config:
    """Give a config that takes its classes from the data those of a checkpoint instead."""
    return sized(cfg, class_names(checkpoint)) if is_unsized(cfg) else cfg


def build_runner(cfg: Config) -> Runner:
    use_safe_loader()
    allow_cpu_processes(cfg)
    if not cfg.get("work_dir"):
        cfg.work_dir = str(Path("work_dirs", Path(cfg.filename).stem))
    return RUNNERS.build(cfg) if "runner_type" in cfg else Runner.from_cfg(cfg)


def train(cfg: Config) -> Runner:
    runner = build_runner(cfg)
    runner.train()
    return runner


def test(cfg: Config, checkpoint: str, backend: str = "auto") -> dict[str, float]:
    """Score a checkpoint in PyTorch, or a bundle on a back end, with the config's metrics."""
    check_backend(backend)
    cfg.load_from, cfg.resume = None, False
    is_bundle = existing(checkpoint).suffix == SUFFIX
    cfg = sized_for(cfg, checkpoint)
    runner = build_runner(cfg)
    if is_bundle:
        from mmdeploy.apis import build_task_processor

        name = DEPLOY_CONFIGS[Bundle.load(checkpoint).task]
        task = build_task_processor(cfg, load_config(MIM / f"deploy/{name}_onnxruntime.py"), "cpu")
        runner.model = task.build_backend_model([checkpoint], backend)
    else:
        load_weights(getattr(runner.model, "module", runner.model), checkpoint)
    return runner.test()
