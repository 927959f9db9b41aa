"""Who may fire a gesture."""

from dataclasses import replace

import numpy as np
import pytest

from mmhri.runtime import Pose
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.gestures.listening import Listener, Speaker
from mmhri.runtime.gestures.model import GestureModel
from mmhri.runtime.people import joints
from mmhri.runtime.people.conversions import skeleton_of
from mmhri.runtime.people.settings import TrackerSettings
from mmhri.synthetic import motion

RIGHT_ARM = [joints.RIGHT_ELBOW, joints.RIGHT_WRIST]


@pytest.fixture(scope="module")
def model():
    return GestureModel.from_bundle(Bundle.load("default", "gestures"))


def performed(label, person=1, facing=0.9):
    """Give the poses, at 30 frames a second, of somebody who makes one gesture."""
    xyz, _ = motion.perform(np.random.default_rng(3), [label], gap=(0.8, 1.0))
    keypoints = np.dstack([200 * xyz[..., :2] + (400 * person, 200), np.full(xyz.shape[:2], 0.9)])
    return [Pose(person, each, None, None, facing) for each in keypoints]


def heard(model, interactors, challengers=None, **settings):
    listener, fired = Listener(model, TrackerSettings(**settings)), []
    for index, poses in enumerate(zip(interactors, challengers or [None] * len(interactors))):
        speakers = [pose and Speaker(pose, skeleton_of(pose), None) for pose in poses]
        answer = listener.update(index / 30, *speakers)
        fired += [(person, gesture.label, answer.floor) for person, gesture in answer.fired]
    return fired


@pytest.mark.parametrize(
    ("facing", "require_facing", "count"), [(0.9, True, 1), (0.2, True, 0), (0.2, False, 1)]
)
def test_only_somebody_who_faces_the_camera_fires(model, facing, require_facing, count):
    fired = heard(model, performed("raise_right", facing=facing), require_facing=require_facing)
    assert fired == [(1, "raise_right", 1)] * count


@pytest.mark.parametrize("degrees", [-90, 60, 180])
def test_somebody_who_is_not_upright_fires_nothing(model, degrees):
    """The recogniser is shown the upright skeleton, so that it does recognise the raise."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    listener, recognised = Listener(model, TrackerSettings()), False
    for index, pose in enumerate(performed("raise_right")):
        turned = replace(pose, keypoints=pose.keypoints @ turn)
        answer = listener.update(index / 30, Speaker(turned, skeleton_of(pose), None))
        assert not answer.fired
        recognised |= bool(listener.ears[1].recognizer.held)
    assert recognised


def test_an_arm_that_is_not_seen_fires_nothing(model):
    listener, recognised = Listener(model, TrackerSettings()), False
    for index, pose in enumerate(performed("raise_right")):
        skeleton = skeleton_of(pose)
        pose.keypoints[RIGHT_ARM, 2] = 0.1
        assert not listener.update(index / 30, Speaker(pose, skeleton, None)).fired
        recognised |= bool(listener.ears[1].recognizer.held)
    assert recognised


@pytest.mark.parametrize(("label", "wins"), [("raise_left", True), ("cross_hands", False)])
def test_a_challenger_is_heard_only_for_a_call_and_then_has_the_floor(model, label, wins):
    challenger = performed(label, person=2)
    assert heard(model, challenger) == [(2, label, 2)]
    resting = performed(label)[:1] * len(challenger)
    assert heard(model, resting, challenger) == [(2, label, 2)] * wins


def test_a_challenger_cannot_call_with_the_interactors_hand(model):
    challenger, resting = performed("raise_left", person=2), performed("raise_left")[0]
    interactor = [replace(resting, keypoints=resting.keypoints.copy()) for _ in challenger]
    for ours, theirs in zip(interactor, challenger):
        ours.keypoints[joints.RIGHT_WRIST] = theirs.keypoints[joints.LEFT_WRIST]
    assert 2 not in [person for person, *_ in heard(model, interactor, challenger)]
