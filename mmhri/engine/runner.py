"""A runner that fits an interaction config to its data and to the number of GPUs."""

import logging
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from mmengine import Config
from mmengine.runner import Runner
from torch import nn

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


def split_batch(total: int, most_per_process: int, processes: int) -> tuple[int, int]:
    """Give the batch of a process, and the steps to accumulate, that come nearest to ``total``."""
    options = [
        (batch, max(round(total / (batch * processes)), 1))
        for batch in range(most_per_process, 0, -1)  # of equals, the largest batch is quickest
    ]
    return min(options, key=lambda option: abs(option[0] * option[1] * processes - total))


@RUNNERS.register_module(name=["HOIRunner", "DataSizedRunner"])
class HOIRunner(Runner):
    """Takes unset class counts from the data, and keeps to a config's ``total_batch_size``.

    With too few GPUs for that batch, gradients are accumulated. With too many, each takes less.
    """

    @classmethod
    def from_cfg(cls, cfg: Config) -> Runner:
        return super().from_cfg(sized(cfg))

    def train(self) -> nn.Module:
        total = self.cfg.get("total_batch_size")
        if total and isinstance(self._train_dataloader, dict):  # not yet built
            most = self._train_dataloader["batch_size"]
            batch, steps = split_batch(total, most, self.world_size)
            self._train_dataloader["batch_size"] = batch
            self.optim_wrapper["accumulative_counts"] = steps
            actual = batch * steps * self.world_size
            self.logger.log(
                logging.INFO if actual == total else logging.WARNING,
                f"The batch is {actual} for total_batch_size={total}: {self.world_size} "
                f"process(es), {batch} picture(s) each, and {steps} step(s) to an update",
            )
        return super().train()
