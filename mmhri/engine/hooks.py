"""Hooks that fit a model to its data."""

from __future__ import annotations

from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from mmhri.evaluation.metrics.trigger_metric import scored_stream
from mmhri.evaluation.triggers import ScoredStream, fit_trigger
from mmhri.registry import HOOKS
from mmhri.runtime.files import blamed_on


def _model_of(runner: Runner) -> Any:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


@torch.no_grad()
def validation_streams(runner: Runner) -> list[ScoredStream]:
    """Score every stream on every rank, so that all arrive at the same settings."""
    model, loader = _model_of(runner).eval(), runner.val_dataloader
    batches = (loader.collate_fn([loader.dataset[i]]) for i in range(len(loader.dataset)))
    return [scored_stream(model.val_step(batch)[0].to_dict()) for batch in batches]


@HOOKS.register_module()
class FitDatasetHook(Hook):
    """Stops at once if the class counts differ, and gives a new model its data's statistics.

    The model supplies ``check_dataset(metainfo)`` and ``fit_dataset(dataset)``.
    """

    priority = "VERY_HIGH"

    def before_train(self, runner: Runner) -> None:
        self._check(runner, runner.train_dataloader)
        if runner.iter == 0:
            _model_of(runner).fit_dataset(runner.train_dataloader.dataset)

    def before_val(self, runner: Runner) -> None:
        self._check(runner, runner.val_dataloader)

    def before_test(self, runner: Runner) -> None:
        self._check(runner, runner.test_dataloader)

    @staticmethod
    def _check(runner: Runner, dataloader: Any) -> None:
        with blamed_on(runner.cfg.filename or "the config", "a config for this data"):
            _model_of(runner).check_dataset(dataloader.dataset.metainfo)


@HOOKS.register_module()
class FitTriggerHook(Hook):
    """Fits the trigger on the validation streams after the last epoch, before it is saved.

    Caps that the config sets are kept.
    """

    priority = "ABOVE_NORMAL"

    def after_train_epoch(self, runner: Runner) -> None:
        if not self.is_last_train_epoch(runner):
            return
        model = _model_of(runner)
        streams, keep_caps = validation_streams(runner), "caps" in model.trigger
        model.store_trigger(fit_trigger(streams, model.trigger_settings, keep_caps))
        runner.logger.info(f"Fitted {model.trigger_settings}")
