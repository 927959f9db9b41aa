"""Adds to the build what pyproject.toml cannot express: the .mim folder that OpenMMLab reads."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent.resolve()
MIM_CONTENT = ("configs", "deploy", "tools", "model-index.yml", "pyproject.toml")


class BuildWithMim(build_py):
    def run(self) -> None:
        super().run()
        editable = self.editable_mode
        mim = (ROOT if editable else Path(self.build_lib)) / "mmhri" / ".mim"
        shutil.rmtree(mim, ignore_errors=True)
        mim.mkdir(parents=True)
        for name in MIM_CONTENT:
            if editable:
                (mim / name).symlink_to(ROOT / name)
            elif (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, mim / name, ignore=shutil.ignore_patterns("__pyc*"))
            else:
                shutil.copy(ROOT / name, mim / name)


setup(cmdclass={"build_py": BuildWithMim})
