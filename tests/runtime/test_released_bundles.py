"""Bundles that earlier releases shipped, taken from the repository's history, still run."""

import subprocess

import pytest

from mmhri.runtime import Pipeline
from mmhri.synthetic.demo_scene import DemoScene

RELEASES = {"format 1": "7a683ec", "format 2": "be65691"}


@pytest.fixture(params=RELEASES)
def released(request, root, tmp_path):
    def bundle(name):
        revision = f"{RELEASES[request.param]}:mmhri/weights/{name}.mmhri"
        shown = subprocess.run(["git", "show", revision], cwd=root, capture_output=True)
        if shown.returncode:
            pytest.skip("this checkout has no history")
        (tmp_path / f"{name}.mmhri").write_bytes(shown.stdout)
        return tmp_path / f"{name}.mmhri"

    return bundle


@pytest.fixture(scope="module")
def raising_a_hand():
    return list(DemoScene(script=["raise_right"]).frames())


@pytest.mark.parametrize("kinds", [["pose"], ["gestures"], ["pose", "gestures"]], ids=" and ".join)
def test_a_raised_hand_is_heard_with_old_models(released, raising_a_hand, kinds):
    pipeline = Pipeline(**{kind: released(f"{kind}_default") for kind in kinds})
    events = [event for frame in raising_a_hand for event in pipeline.update(frame).events]
    assert [(event.label, event.hand) for event in events] == [("raise_right", "right")]
