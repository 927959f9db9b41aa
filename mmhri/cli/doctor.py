"""Say what is installed, and what to install for the rest."""

from __future__ import annotations

import platform
from argparse import ArgumentParser, Namespace
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

JETSON_RELEASE = Path("/etc/nv_tegra_release")
# A module, what it is for, and the extra that has it.
OPTIONAL = (
    ("rosbags", "ROS and RealSense bags", "bags"),
    ("pyrealsense2", "a live RealSense", "realsense"),
    ("scipy", "HICO-DET's MATLAB files", "hico"),
    ("openvino", "the openvino back end", "openvino"),
    ("tensorrt", "the tensorrt back end", "tensorrt"),
    ("torch", "the torch back end", "all"),
    ("mmdeploy", "teach, training and export", "all"),
)


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def _version(module: str) -> str:
    try:
        return metadata.version(module)
    except metadata.PackageNotFoundError:  # a system package, or one under another name
        return "present"


def main(args: Namespace) -> int:
    from mmhri import __version__
    from mmhri.runtime import Pipeline
    from mmhri.runtime.engines import SMALL, available_cores, fastest_backend
    from mmhri.runtime.engines.bundle import Bundle
    from mmhri.runtime.engines.cuda import gpu_name
    from mmhri.runtime.files import cache_folder

    jetson = JETSON_RELEASE.exists()
    print(f"mmhri {__version__}, Python {platform.python_version()}, {platform.machine()}")
    print(
        f"Cores: {available_cores()}. NVIDIA GPU: {gpu_name() or 'none'}. Cache: {cache_folder()}"
    )
    if jetson:
        print(f"Jetson Linux: {JETSON_RELEASE.read_text().splitlines()[0].strip('# ')}")
    for module in ("numpy", "av", "onnxruntime"):
        print(f"{module:14}{_version(module)}")
    for module, purpose, extra in OPTIONAL:
        advice = f'pip install ".[{extra}]"'
        if jetson and extra == "tensorrt":
            advice = "sh deploy/jetson/setup.sh, which uses JetPack's"
        elif jetson and extra == "all":
            advice = "use a workstation, and copy the bundle here"
        state = _version(module) if find_spec(module) else f"missing; for {purpose}: {advice}"
        print(f"{module:14}{state}")
    if not find_spec("_tkinter"):
        print(f"{'tkinter':14}missing; for --show: install the package python3-tk")
    Pipeline(backend="onnxruntime")
    pose = fastest_backend(len(Bundle.load("default", "pose").graphs["pose"]))
    print(
        f"The shipped models load. auto: {pose} for pose, {fastest_backend(SMALL)} for interactions"
    )
    return 0
