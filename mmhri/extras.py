"""The optional parts of mmhri, and the commands that install them where the user is."""

from __future__ import annotations

import platform
import shlex
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

TRAINING = "all"  # the extra that holds the training stack
TRAINING_PYTHON = (3, 14)
HOOK = "mmhri_compat.pth"  # it comes with the training stack, and imports mmhri.compat at start-up
NO_TRAINING_HERE = (
    "it installs only on x86-64 Linux and Windows; work there, and copy the bundle here"
)


class Extra(NamedTuple):
    """``module`` is one that the extra supplies."""

    module: str
    purpose: str


EXTRAS = dict(
    bags=Extra("rosbags", "ROS and RealSense bags"),
    realsense=Extra("pyrealsense2", "a live RealSense"),
    hico=Extra("scipy", "HICO-DET's MATLAB files"),
    openvino=Extra("openvino", "the openvino back end"),
    cuda=Extra("onnxruntime", "the cuda back end"),
    tensorrt=Extra("tensorrt", "the tensorrt back end"),
    all=Extra("mmdeploy", "teaching, training and export"),
    dev=Extra("pytest", "the tests and linters"),
)


def is_installed(extra: str) -> bool:
    spec = find_spec(EXTRAS[extra].module)
    if spec is None or extra != "cuda":
        return spec is not None
    # onnxruntime-gpu has the same module as onnxruntime, with one library more.
    return any(Path(str(spec.origin)).parent.glob("capi/*onnxruntime_providers_cuda*"))


def on_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def training_installs_here() -> bool:
    """mmdeploy, and decord for mmaction2, have wheels for no other machines."""
    return on_x86() and sys.platform != "darwin"


def _mmhri_command() -> str:
    """Give plain ``mmhri`` only where the user's shell would find this environment's."""
    found = shutil.which("mmhri")
    if found and Path(found).parent == Path(sysconfig.get_path("scripts")):
        return "mmhri"
    return f"{shlex.quote(sys.executable)} -m mmhri"


def install_advice(extra: str) -> str:
    """Give the command that installs an extra from any folder, or the reason that none can."""
    command = f"{_mmhri_command()} install {extra}"
    if extra != TRAINING:
        return command
    if not training_installs_here():
        return NO_TRAINING_HERE
    return command if sys.version_info >= TRAINING_PYTHON else f"{command} --venv mmhri-training"


def reinstall_opencv_command() -> str:
    """OpenCV's desktop builds need libGL, and overwrite the headless one when they are added."""
    python = shlex.quote(sys.executable)
    pip = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f"{pip} --force-reinstall --no-deps opencv-python-headless"
