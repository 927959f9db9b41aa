"""Reading configs, the shipped ones included."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mmengine import Config
from mmengine.config.utils import _get_external_cfg_base_path
from mmengine.utils import get_installed_path

from mmhri.compat.checkpoints import class_names
from mmhri.engine.runner import is_unsized, sized
from mmhri.engine.zoo import MIM
from mmhri.runtime.files import PathLike, existing

__all__ = ["MIM", "load_config", "sized_for"]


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
