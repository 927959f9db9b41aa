"""Say what is installed, try each back end, and say how to install the rest."""

from __future__ import annotations

import platform
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from mmhri import __version__
from mmhri.extras import EXTRAS, HOOK, TRAINING, install_advice, is_installed

NAME_WIDTH = 14


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def _row(name: str, state: str) -> None:
    print(f"  {name:{NAME_WIDTH}}{state}", flush=True)


def _version(distribution: str) -> str:
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        return f"{distribution} {metadata.version(distribution)}"
    return "present"  # a system package, or one under another name


def _describe_machine() -> None:
    from mmhri.runtime.engines import available_cores, cuda, jetson
    from mmhri.runtime.files import cache_folder

    print(f"mmhri {__version__}, Python {platform.python_version()}, {platform.machine()}")
    offline = jetson.offline_cores()
    _row(
        "cores",
        f"{available_cores()}, and {offline} offline" if offline else str(available_cores()),
    )
    _row("NVIDIA GPU", cuda.gpu_name() or "none")
    if release := jetson.release():
        _row("Jetson Linux", release)
    _row("cache", str(cache_folder()))
    _row("libraries", ", ".join(map(_version, ("numpy", "av", "onnxruntime"))))


def _list_extras() -> None:
    from mmhri.runtime.engines import jetson

    print("Extras")
    for name, (module, purpose) in EXTRAS.items():
        if is_installed(name):
            _row(name, _version("onnxruntime-gpu" if name == "cuda" else module))
        elif jetson.release() and name in ("cuda", "tensorrt"):
            _row(name, "missing; a Jetson uses JetPack's TensorRT: see deploy/jetson/setup.sh")
        else:
            _row(name, f"missing; for {purpose}: {install_advice(name)}")
    if is_installed(TRAINING) and not any(Path(folder, HOOK).exists() for folder in sys.path):
        _row("start-up hook", f"missing; for OpenMMLab's own tools: {install_advice(TRAINING)}")
    if not find_spec("_tkinter"):
        _row("tkinter", "missing; for --show: install the system package python3-tk")


def _try_backends() -> bool:
    """Build and run a small engine on each back end that is here, and say whether all work."""
    from mmhri.runtime.engines import BACKENDS, fault, is_usable

    print("Back ends")
    present = list(filter(is_usable, BACKENDS))
    for backend in present:
        _row(backend, f"BROKEN: {fault(backend)}" if fault(backend) else "works")
    return not any(map(fault, present))


def main(args: Namespace) -> int:
    from mmhri.runtime import Pipeline
    from mmhri.runtime.engines import SMALL, fastest_backend
    from mmhri.runtime.engines.bundle import Bundle

    _describe_machine()
    _list_extras()
    all_work = _try_backends()
    pose = fastest_backend(len(Bundle.load("default", "pose").graphs["pose"]))
    _row("auto", f"{pose} for poses, {fastest_backend(SMALL)} for interactions")
    Pipeline()
    print("The shipped models load.")
    return 0 if all_work else 1
