"""Training and testing through mmengine's runner, with checkpoints loaded safely."""

from __future__ import annotations

from pathlib import Path

from mmengine import Config
from mmengine.runner import Runner

from mmhri.compat.checkpoints import load_weights, use_safe_loader
from mmhri.compat.distributed import allow_cpu_processes
from mmhri.engine.configs import MIM, load_config, sized_for
from mmhri.registry import RUNNERS
from mmhri.runtime.engines import check_backend
from mmhri.runtime.engines.bundle import SUFFIX, Bundle
from mmhri.runtime.files import existing

DEPLOY_CONFIGS = dict(pose="papnet", gestures="aganet", hoi="ssrt")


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
