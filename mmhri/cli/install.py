"""Add optional parts, such as the training stack, to the environment that mmhri is in."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Sequence

from mmhri.extras import (
    EXTRAS,
    HOOK,
    NO_TRAINING_HERE,
    TRAINING,
    TRAINING_PYTHON,
    install_advice,
    training_installs_here,
)

if TYPE_CHECKING:
    from importlib.metadata import Distribution

PYPROJECT = Path(__file__).parents[1] / ".mim" / "pyproject.toml"
PYTHON_VERSION = ".".join(map(str, TRAINING_PYTHON))


def add_arguments(parser: ArgumentParser) -> None:
    listed = "; ".join(f"{name}: {extra.purpose}" for name, extra in EXTRAS.items())
    parser.add_argument("extras", nargs="+", choices=EXTRAS, metavar="EXTRA", help=listed)
    parser.add_argument(
        "--venv",
        metavar="DIR",
        help=f"install mmhri and the extras in a new Python {PYTHON_VERSION} environment instead",
    )


def requirements(declared: Sequence[str], extras: Sequence[str]) -> list[str]:
    """Pick from a package's requirements those that it always has, and those of some extras.

    The installer is never given the name ``mmhri``, which on an index could be a stranger's.
    """
    chosen = []
    for line in declared:
        optional = re.fullmatch(r"""(.*?)(?:;| and) extra == ["'](\w+)["']""", line)
        if optional and optional[2] not in extras:
            continue
        chosen.append(optional[1] if optional else line)
    return list(dict.fromkeys(chosen))


def origin(direct_url: str) -> str:
    """Turn the installer's record of where mmhri came from (PEP 610) back into a URL."""
    record = json.loads(direct_url)
    vcs = record.get("vcs_info")
    return f"{vcs['vcs']}+{record['url']}@{vcs['commit_id']}" if vcs else record["url"]


def _installed() -> Distribution:
    """A checkout's ``mmhri.egg-info`` also answers to the name, but has no list of files."""
    from importlib.metadata import distributions

    from mmhri.runtime import InputError

    for each in distributions(name="mmhri"):
        if each.read_text("RECORD"):
            return each
    raise InputError(f"mmhri is not installed in {sys.prefix}: install it before its extras")


def _run(*command: str | Path, cwd: str | None = None) -> None:
    if subprocess.call(command, cwd=cwd):
        raise OSError("the installer failed, and its messages above say why")


def _uv() -> list[str]:
    found = shutil.which("uv")
    if found and not find_spec("uv"):
        return [found]
    if not find_spec("uv"):
        if not find_spec("pip"):
            _run(sys.executable, "-m", "ensurepip")
        _run(sys.executable, "-m", "pip", "install", "--quiet", "uv")
    return [sys.executable, "-m", "uv"]


def _install(*arguments: str) -> None:
    """Prefer pip, which knows the user's mirrors, and their own folder beside a system Python."""
    if find_spec("pip"):
        _run(sys.executable, "-m", "pip", "install", *arguments)
    else:
        _run(*_uv(), "pip", "install", "--python", sys.executable, *arguments)


def _install_with_overrides(*arguments: str) -> None:
    """Some of OpenMMLab's requirements cannot be met, and only uv can override them."""
    from tempfile import TemporaryDirectory

    import tomllib

    # Uncompiled, the first run would be slow, and would print OpenMMLab's SyntaxWarnings.
    os.environ.setdefault("UV_COMPILE_BYTECODE", "1")
    overrides = tomllib.loads(PYPROJECT.read_text("utf-8"))["tool"]["uv"]["override-dependencies"]
    with TemporaryDirectory() as folder:
        Path(folder, "overrides.txt").write_text("\n".join(overrides), "utf-8")
        options = ["--python", sys.executable, "--overrides", "overrides.txt"]
        _run(*_uv(), "pip", "install", *options, *arguments, cwd=folder)


def add_hook(package: Distribution) -> None:
    """Load ``mmhri.compat`` at every start: upstream's tools import mmdet before any config.

    The file joins the package's own list, so that it goes when the package is removed.
    """
    from mmhri.runtime.files import atomic

    files = package.files or []
    if Path(HOOK) not in files:
        record = Path(str(next(file for file in files if file.name == "RECORD").locate()))
        with atomic(record) as scratch:
            scratch.write_bytes(record.read_bytes() + f"{HOOK},,\n".encode())
    with atomic(str(package.locate_file(HOOK))) as scratch:
        scratch.write_bytes(b"import mmhri.compat\n")


def _install_here(extras: Sequence[str]) -> None:
    from mmhri.runtime import InputError

    if TRAINING in extras and sys.version_info < TRAINING_PYTHON:
        raise InputError(
            f"the training stack needs Python {PYTHON_VERSION}: {install_advice(TRAINING)}"
        )
    package = _installed()
    wanted = requirements(package.requires or [], extras)
    if TRAINING in extras:
        _install_with_overrides(*wanted)
        add_hook(package)
    else:
        _install(*wanted)
    if "cuda" in extras:
        # It has the same file names as onnxruntime, so it must be the one that is written last.
        _install("--force-reinstall", "--no-deps", "onnxruntime-gpu")


def _install_in_new(venv: Path, extras: Sequence[str]) -> None:
    from mmhri.runtime import InputError

    direct_url = _installed().read_text("direct_url.json")
    if direct_url is None:
        raise InputError("there is no record of where this mmhri came from, to install it again")
    if venv.exists():
        raise InputError(f"{venv}: exists already; name a new folder")
    scripts = venv.absolute() / ("Scripts" if os.name == "nt" else "bin")
    _run(*_uv(), "venv", "--python", PYTHON_VERSION, venv)
    try:
        _run(*_uv(), "pip", "install", "--python", venv, "uv", f"mmhri @ {origin(direct_url)}")
        _run(scripts / "mmhri", "install", *extras)
    except BaseException:
        shutil.rmtree(venv, ignore_errors=True)  # so that the same command can be given again
        raise
    print(f"The new command is {scripts / 'mmhri'}")


def main(args: Namespace) -> None:
    from mmhri.runtime import InputError

    if TRAINING in args.extras and not training_installs_here():
        raise InputError(f"the training stack: {NO_TRAINING_HERE}")
    if args.venv:
        _install_in_new(Path(args.venv), args.extras)
    else:
        _install_here(args.extras)
