from itertools import takewhile

import numpy as np
import pytest

from mmhri.runtime.sources.rgbd_folder import write_rgbd_folder
from mmhri.synthetic.demo_scene import DemoScene


@pytest.fixture(scope="session")
def scene():
    """The first gesture of a scene that is not the demo's: a raised right hand."""
    scene = DemoScene(seed=11)
    scene.filmed = list(takewhile(lambda frame: frame.time < scene.spans[0].end, scene.frames()))
    return scene


@pytest.fixture
def folder(scene, tmp_path):
    write_rgbd_folder(tmp_path / "rgbd", scene.filmed[:3])
    return tmp_path / "rgbd"


@pytest.fixture
def counted(folder):
    """The same frames, named 000000, 000001 and so on."""
    for kind in ("color", "depth"):
        for index, path in enumerate(sorted((folder / kind).iterdir())):
            path.rename(path.with_name(f"{index:06d}{path.suffix}"))
    return folder


@pytest.fixture
def skeletons():
    """Stand generated joints 2.5 m from the camera, as (T, 10, 4)."""
    return lambda xyz: np.concatenate([xyz + (0, 0.3, 2.5), np.ones_like(xyz[..., :1])], -1)
