"""A learning-rate schedule that ends on time, whatever the machine's speed."""

from __future__ import annotations

import time
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import IterBasedTrainLoop, Runner

from mmhri.registry import HOOKS
from mmhri.runtime.errors import InputError


@HOOKS.register_module()
class ClockScheduleHook(Hook):
    """Warms the learning rate up, then lowers it linearly to zero at the last step.

    The last step is ``max_iters``, or the one at which the time runs out. Either way it is saved
    and validated as usual. Use it in place of ``param_scheduler``, in a single process.

    Args:
        seconds: From the building of the runner, so loading the data counts. None sets no limit.
        warm_up_steps: Steps over which the rate rises from zero.
    """

    priority = "HIGHEST"

    def __init__(self, seconds: float | None = None, warm_up_steps: int = 100) -> None:
        self.deadline = None if seconds is None else time.monotonic() + seconds
        self.warm_up_steps = warm_up_steps

    def before_train(self, runner: Runner) -> None:
        if not isinstance(runner.train_loop, IterBasedTrainLoop):
            raise InputError("ClockScheduleHook needs train_cfg.by_epoch=False")
        if self.deadline is not None and runner.world_size > 1:
            raise InputError("ClockScheduleHook's time limit works in a single process only")
        self.start = time.monotonic()

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        progress = max(runner.iter / runner.max_iters, self._share_of_time())
        if progress >= 1:
            runner.train_loop._max_iters = runner.iter + 1  # mmengine has no setter
        warmth = min((runner.iter + 1) / self.warm_up_steps, 1.0)
        for group in runner.optim_wrapper.optimizer.param_groups:
            peak = group.setdefault("initial_lr", group["lr"])
            group["lr"] = peak * warmth * max(1 - progress, 0.0)

    def _share_of_time(self) -> float:
        if self.deadline is None:
            return 0.0
        now = time.monotonic()
        return 1.0 if now >= self.deadline else (now - self.start) / (self.deadline - self.start)
