"""A runner that takes an interaction model's classes from its data."""

from __future__ import annotations

from copy import deepcopy
from typing import Any, Mapping

from mmengine import Config
from mmengine.runner import Runner

from mmhri.registry import DATASETS, RUNNERS


def is_unsized(cfg: Config) -> bool:
    return cfg.model.get("bbox_head", {}).get("num_verbs", 0) is None


def sized(cfg: Config, names: Mapping[str, Any] | None = None) -> Config:
    """Fill in a config whose ``num_verbs`` is None, from a checkpoint's names or the training data.

    The other data sets are given the same names, since a small split lacks some of the classes.
    """
    if not is_unsized(cfg):
        return cfg
    if not names:
        names = DATASETS.build(dict(cfg.train_dataloader.dataset, pipeline=[])).metainfo
    cfg, classes = deepcopy(cfg), {kind: list(names[kind]) for kind in ("objects", "verbs")}
    cfg.model.bbox_head.update({f"num_{kind}": len(listed) for kind, listed in classes.items()})
    if "slots" in (cfg.model.get("support_generator") or {}):
        cfg.model.support_generator.slots = len(names.get("pairs", ()))
    for loader in filter(None, (cfg.get("val_dataloader"), cfg.get("test_dataloader"))):
        loader.dataset.metainfo = classes
    return cfg


@RUNNERS.register_module()
class DataSizedRunner(Runner):
    @classmethod
    def from_cfg(cls, cfg: Config) -> Runner:
        return super().from_cfg(sized(cfg))
