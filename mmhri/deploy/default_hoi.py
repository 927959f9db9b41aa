"""Exporting the default interaction model on a machine that has no data."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from mmhri.compat.checkpoints import class_names
from mmhri.compat.logs import silenced
from mmhri.deploy.export import export_bundle
from mmhri.engine.configs import MIM, load_config
from mmhri.runtime.files import PathLike, write_image
from mmhri.synthetic.demo_scene import DemoScene


@silenced()
def export_default(deploy_config: str, head: Path, out: PathLike, detr: str | None) -> None:
    """The check runs on a rendered picture. INT8 uses the ranges that were saved with the head."""
    model_cfg = load_config(MIM / "configs/pairs/pairs_r50_1xb16-8e_vcoco-mini.py")
    model_cfg.model.pretrained = detr or model_cfg.model.pretrained
    deploy_cfg = load_config(MIM / "deploy" / deploy_config)
    deploy_cfg.update(int8_ranges=class_names(str(head))["int8_ranges"])
    with TemporaryDirectory() as folder:
        write_image(Path(folder, "scene.png"), next(DemoScene().frames()).color)
        export_bundle(deploy_cfg, model_cfg, str(head), out, [f"{folder}/scene.png"])
