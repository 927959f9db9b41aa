"""Training and testing through mmengine's runner, with checkpoints loaded safely."""

from pathlib import Path

from mmdeploy.apis import build_task_processor
from mmengine import Config
from mmengine.runner import Runner

from mmhri.compat.checkpoints import load_weights, use_safe_loader
from mmhri.compat.distributed import allow_cpu_processes
from mmhri.deploy.export import deploy_config_for
from mmhri.engine.configs import sized_for
from mmhri.engine.zoo import local_path
from mmhri.registry import RUNNERS
from mmhri.runtime.engines import check_backend
from mmhri.runtime.engines.bundle import SUFFIX
from mmhri.runtime.files import existing


def build_runner(cfg: Config) -> Runner:
    use_safe_loader()
    allow_cpu_processes(cfg)
    if not cfg.get("work_dir"):
        cfg.work_dir = str(Path("work_dirs", Path(cfg.filename).stem))
    return RUNNERS.build(cfg) if "runner_type" in cfg else Runner.from_cfg(cfg)


def _check_files(dataloader: dict | None) -> None:
    """Name a missing file now. The runner would first log hundreds of lines."""
    dataset = (dataloader or {}).get("dataset", {})
    for part in dataset.get("datasets", [dataset]):
        existing(Path(part.get("data_root") or "", part.get("ann_file") or ""))


def train(cfg: Config) -> Runner:
    _check_files(cfg.get("train_dataloader"))
    _check_files(cfg.get("val_dataloader"))
    runner = build_runner(cfg)
    runner.train()
    return runner


def test(
    cfg: Config, checkpoint: str, backend: str = "auto", show_dir: str | None = None
) -> dict[str, float]:
    """Score a checkpoint in PyTorch, or a bundle on a back end, with the config's metrics.

    Args:
        show_dir: Gets a drawing of each sample's predictions, from the config's ``visualizer``.
    """
    check_backend(backend)
    checkpoint = local_path(str(checkpoint))
    is_bundle = existing(checkpoint).suffix.lower() == SUFFIX
    _check_files(cfg.get("test_dataloader"))
    cfg.load_from, cfg.resume = None, False
    if show_dir:
        hook = dict(type="mmhri.VisualizationHook", draw=True, test_out_dir=str(show_dir))
        cfg.merge_from_dict({"default_hooks.visualization": hook})
    cfg = sized_for(cfg, checkpoint)
    runner = build_runner(cfg)
    model = getattr(runner.model, "module", runner.model)
    if is_bundle:
        task = build_task_processor(cfg, deploy_config_for(model), "cpu")
        runner.model = task.build_backend_model([checkpoint], backend=backend)
    else:
        load_weights(model, checkpoint)
    return runner.test()
