"""mmengine sets up several processes only for GPUs."""

from __future__ import annotations

import atexit
import gc

import torch
import torch.distributed.nn  # Imported after a group exists, its default arguments would hold it.
from mmengine import Config


def _stop_gloo() -> None:
    """Join gloo's threads: one that frees a tensor while Python shuts down aborts the process."""
    gc.collect()  # They stop only with the group's last holder, and the runner is in a cycle.
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def allow_cpu_processes(cfg: Config) -> None:
    """Under torchrun with no GPU, start a gloo group and keep the model off any device."""
    if cfg.get("launcher") == "pytorch" and not torch.cuda.is_available():
        if not torch.distributed.is_initialized():
            torch.distributed.init_process_group("gloo")
            atexit.register(_stop_gloo)
        wrapper = dict(type="MMDistributedDataParallel", device_ids=None, broadcast_buffers=False)
        cfg.setdefault("model_wrapper_cfg", wrapper)
