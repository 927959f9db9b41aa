"""The shipped default model, on generated performances that it was not trained on."""

import numpy as np
import pytest

from mmhri.runtime import Intrinsics, Pipeline, SkeletonFrame
from mmhri.runtime.people.joints import MIRROR
from mmhri.synthetic.arm_paths import GESTURES
from mmhri.synthetic.motion import perform

UNSEEN = 10**6  # training takes the seeds from 0


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


def labels(pipeline, stream, times=None):
    pipeline.reset()
    times = np.arange(len(stream)) / 30 if times is None else times
    results = [pipeline.update(SkeletonFrame(*row)) for row in zip(stream, times)]
    return [event.label for result in results for event in result.events]


@pytest.fixture
def performance(skeletons):
    return lambda *names: skeletons(perform(np.random.default_rng(UNSEEN), names, (0.4, 0.8))[0])


@pytest.mark.parametrize("name", GESTURES)
def test_a_gesture_fires_once_and_its_repeat_fires_again(pipeline, performance, name):
    assert labels(pipeline, performance(name, name)) == [name, name]


def test_rate_place_size_and_depth_do_not_matter(pipeline, performance):
    names = ["raise_left", "swing_right", "circle_left", "cross_hands"]
    stream = performance(*names)
    times, flat = np.arange(len(stream)) / 30, stream * (1, 1, 0, 1)
    flat[..., :2] = Intrinsics(600, 600, 320, 240).project(stream[..., :3])
    assert labels(pipeline, stream[::3], times[::3]) == names
    assert labels(pipeline, stream * (0.6, 0.6, 0.6, 1) + (1, 0, 2, 0)) == names
    assert labels(pipeline, flat) == names


def test_a_pose_held_for_long_fires_once(pipeline, skeletons):
    xyz, [span] = perform(np.random.default_rng(UNSEEN), ["raise_right"])
    rising = skeletons(xyz[: int(30 * span.evident) + 10])
    assert labels(pipeline, np.concatenate([rising, rising[[-1] * 600]])) == ["raise_right"]


def test_mirrored_keeps_left_and_right_true(pipeline, performance):
    mirror_image = performance("raise_left")[:, MIRROR] * (-1, 1, 1, 1)
    assert labels(pipeline, mirror_image) == ["raise_right"]
    assert labels(Pipeline(mirrored=True), mirror_image) == ["raise_left"]


def test_bad_joints_and_bad_clocks_cause_no_event(pipeline, performance, rng):
    stream = performance()[[0] * 300].copy()
    stream[rng.random((300, 10)) < 0.1] = np.nan
    times = np.cumsum(
        rng.choice([0, 1 / 30, 1 / 30, -0.5, 1e6], 300, p=[0.1, 0.4, 0.44, 0.03, 0.03])
    )
    assert labels(pipeline, stream, times) == []
