"""``mmhri install`` and the advice that names it. CI runs the real installs."""

import json
import shlex
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from mmhri import extras
from mmhri.cli import install

# As setuptools writes them.
DECLARED = [
    "numpy>=1.21",
    'rosbags>=0.9; extra == "bags"',
    'scipy; extra == "hico"',
    'torch; python_version >= "3.14" and extra == "all"',
    'onnxruntime-gpu[cuda,cudnn]; (os_name == "nt" or os_name == "posix") and extra == "cuda"',
]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An environment that holds mmhri, and whose installer only records what it is asked."""
    info = tmp_path / "mmhri-1.dist-info"
    info.mkdir()
    requires = "".join(f"Requires-Dist: {line}\n" for line in DECLARED)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: mmhri\nVersion: 1\n{requires}")
    (info / "RECORD").write_text(f"{info.name}/METADATA,,\n{info.name}/RECORD,,\n")
    found = [metadata.Distribution.at(info)]
    monkeypatch.setattr(metadata, "distributions", lambda name: found)
    monkeypatch.setattr(install, "find_spec", lambda name: True)  # pip and uv
    monkeypatch.setattr(install, "training_installs_here", lambda: True)
    return tmp_path


@pytest.fixture
def commands(site, monkeypatch):
    given = []

    def call(command, cwd):
        words = list(map(str, command))
        given.append([*words, Path(cwd, "overrides.txt").read_text()] if cwd else words)
        return 0

    monkeypatch.setattr(subprocess, "call", call)
    return given


def test_a_light_extra_brings_its_own_requirements_and_no_hook(mmhri, commands, site):
    assert mmhri("install", "bags").status == 0
    assert commands == [[sys.executable, "-m", "pip", "install", "numpy>=1.21", "rosbags>=0.9"]]
    assert not list(site.glob("*.pth"))


def test_onnxruntime_gpu_is_written_last(mmhri, commands):
    mmhri("install", "cuda")
    assert commands[0][-1] == 'onnxruntime-gpu[cuda,cudnn]; (os_name == "nt" or os_name == "posix")'
    assert commands[1][-3:] == ["--force-reinstall", "--no-deps", "onnxruntime-gpu"]


@pytest.mark.skipif(sys.version_info < extras.TRAINING_PYTHON, reason="needs Python 3.14")
def test_the_training_stack_brings_a_hook_that_goes_with_the_package(mmhri, commands, site):
    assert [mmhri("install", "all").status for _ in range(2)] == [0, 0]
    *_, torch, overrides = commands[0]
    assert torch == 'torch; python_version >= "3.14"'
    assert "xtcocotools" in overrides
    assert (site / "mmhri_compat.pth").read_text() == "import mmhri.compat\n"
    assert (site / "mmhri-1.dist-info/RECORD").read_text().count("mmhri_compat.pth") == 1


@pytest.mark.skipif(sys.version_info < extras.TRAINING_PYTHON, reason="needs Python 3.14")
def test_a_failed_install_leaves_no_hook(refused, site, monkeypatch):
    monkeypatch.setattr(subprocess, "call", lambda command, cwd: 1)
    refused(["install", "all"], "the installer failed")
    assert not list(site.glob("*.pth"))


def test_an_older_python_is_sent_to_a_new_environment(mmhri, refused, commands, site, monkeypatch):
    for module in (extras, install):
        monkeypatch.setattr(module, "TRAINING_PYTHON", (4, 0))
    monkeypatch.setattr(extras, "training_installs_here", lambda: True)
    refused(["install", "all"], "needs Python 3.14", "install all --venv mmhri-training")
    assert not commands
    record = dict(url="https://example.org/mmhri", vcs_info=dict(vcs="git", commit_id="abc"))
    (site / "mmhri-1.dist-info/direct_url.json").write_text(json.dumps(record))
    refused(["install", "all", "--venv", site], site, "exists")
    assert mmhri("install", "all", "--venv", site / "new").status == 0
    make, fill, extend = commands
    assert make[-3:] == ["--python", "3.14", str(site / "new")]
    assert fill[-1] == "mmhri @ git+https://example.org/mmhri@abc"
    assert extend == [str(site / "new/bin/mmhri"), "install", "all"]


def test_a_jetson_is_sent_to_a_workstation(refused, monkeypatch):
    monkeypatch.setattr(extras.platform, "machine", lambda: "aarch64")
    assert "copy the bundle" in extras.install_advice("all")
    refused(["install", "all"], "copy the bundle")


def test_the_advice_works_from_a_shell_that_has_no_mmhri(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    command = [*shlex.split(extras.install_advice("bags")), "--help"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert printed.startswith("usage: mmhri install")


def test_every_extra_is_declared_and_described(root):
    tomllib = pytest.importorskip("tomllib")
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["optional-dependencies"].keys() == extras.EXTRAS.keys()
