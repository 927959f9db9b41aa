"""What differs on a Jetson."""

from __future__ import annotations

import platform
import subprocess
import sys
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from mmhri.runtime.errors import InputError

RELEASE = Path("/etc/nv_tegra_release")
OFFLINE_CORES = Path("/sys/devices/system/cpu/offline")


def release() -> str | None:
    """Give the release of Jetson Linux, or None on another machine."""
    return RELEASE.read_text().splitlines()[0].strip("# ") if RELEASE.exists() else None


def offline_cores() -> str:
    """List the Arm cores that a power mode has turned off, such as ``8-11``."""
    on_arm = platform.machine() == "aarch64"
    return OFFLINE_CORES.read_text().strip() if on_arm and OFFLINE_CORES.exists() else ""


@lru_cache(maxsize=1)
def _import_aborts() -> bool:
    trial = subprocess.run([sys.executable, "-c", "import onnxruntime"], capture_output=True)
    return trial.returncode < 0  # a signal ended it


def import_onnxruntime() -> Any:
    """With cores offline, releases before 1.27 can abort at import, so a child process tries first.

    JetPack 5 and 6 have Pythons for which there is no later release.
    """
    if offline_cores() and _import_aborts():
        raise InputError(
            f"ONNX Runtime crashes when imported, since this power mode has cores "
            f"{offline_cores()} offline; use the tensorrt back end, or run sudo nvpmodel -m MODE "
            "with a mode from /etc/nvpmodel.conf that has every core online"
        )
    return import_module("onnxruntime")
