"""mmengine sets up several processes only for GPUs."""

from __future__ import annotations

import torch
from mmengine import Config


def allow_cpu_processes(cfg: Config) -> None:
    """Under torchrun with no GPU, start a gloo group and keep the model off any device."""
    if cfg.get("launcher") == "pytorch" and not torch.cuda.is_available():
        if not torch.distributed.is_initialized():
            torch.distributed.init_process_group("gloo")
        wrapper = dict(type="MMDistributedDataParallel", device_ids=None, broadcast_buffers=False)
        cfg.setdefault("model_wrapper_cfg", wrapper)
