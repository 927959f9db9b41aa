"""Hooks that fit a model to its data."""

from __future__ import annotations

from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from mmhri.evaluation.metrics.trigger_metric import scored_stream
from mmhri.evaluation.triggers import ScoredStream, fit_trigger
from mmhri.registry import DATASETS, HOOKS
from mmhri.runtime.files import blamed_on, read_image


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


@HOOKS.register_module()
class FitPresenceHook(Hook):
    """Fits PAPNet's threshold for finding somebody after each epoch, before it is saved.

    The scale of a heatmap's peaks depends on its loss and on how long it was trained, so no one
    number suits every model.

    Args:
        dataset: Pictures of nobody that the model does not train on.
        false_share: Somebody may be found in at most this share of them.
    """

    priority = "ABOVE_NORMAL"

    def __init__(self, dataset: dict, false_share: float = 0.05) -> None:
        self.dataset, self.false_share = dataset, false_share

    def before_train(self, runner: Runner) -> None:
        pictures = DATASETS.build(self.dataset)
        self.paths = [pictures.get_data_info(i)["img_path"] for i in range(len(pictures))]

    def after_train_epoch(self, runner: Runner) -> None:
        model = _model_of(runner).eval()  # the next epoch puts it back
        model.fit_presence(map(read_image, self.paths), self.false_share)
        runner.logger.info(f"Fitted min_confidence={model.min_confidence:.3f}")
