"""The shipped default model, on generated performances that it was not trained on."""

import numpy as np
import pytest

from mmhri.runtime import InputError, Intrinsics, Pipeline, SkeletonFrame
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.gestures.hand_features import mirrored_hands
from mmhri.runtime.gestures.model import GestureModel
from mmhri.runtime.gestures.recognizer import GestureRecognizer
from mmhri.runtime.gestures.skeletons import mirrored_skeletons
from mmhri.runtime.people.joints import ELBOWS, HIPS, WRISTS
from mmhri.runtime.sources.skeleton_file import Track, read_track, write_skeletons
from mmhri.synthetic import hand
from mmhri.synthetic.arm_paths import GESTURES
from mmhri.synthetic.motion import perform_with_hands

UNSEEN = 2 * 10**6  # training and its validation take lower seeds
COMMANDS = ["wave", "stop", "come", "point", "thumbs_up", "thumbs_down"]


@pytest.fixture
def model():
    return GestureModel.from_bundle(Bundle.load("default", "gestures"))


def performed(*names, seed=0):
    """Give the track of somebody 2.5 m away, and their performance."""
    performance = perform_with_hands(np.random.default_rng(UNSEEN + seed), names, (0.4, 0.8))
    xyz, hands = performance.joints + (0, 0.3, 2.5), hand.features(performance.hands)
    hands[performance.joints[:, WRISTS, 1] > -0.14] = 0  # a hanging hand is not looked at
    skeletons = np.dstack([xyz, np.ones(xyz.shape[:2])]).astype(np.float32)
    return Track(np.arange(len(xyz)) / 30, skeletons, hands), performance


def held(name, seconds, seed=0):
    """Give a track that ends with the gesture's pose held, and the tick at which that begins."""
    track, performance = performed(name, seed=seed)
    tick = int(30 * performance.cues[0].evident) + 8
    ticks = np.arange(tick + 30 * seconds)
    return track.at(ticks.clip(max=tick))._replace(times=ticks / 30), tick


def heard(model, track):
    recognizer = GestureRecognizer(model)
    return [gesture for frame in zip(*track) for gesture in recognizer.update(*frame)]


def labels(model, track):
    return [gesture.label for gesture in heard(model, track)]


def without_depth(track):
    flat = track.skeletons * np.float32([1, 1, 0, 1])
    flat[..., :2] = Intrinsics(600, 600, 320, 240).project(track.skeletons[..., :3])
    return track._replace(skeletons=flat)


def seated(track):
    """The table hides the hips."""
    skeletons = track.skeletons.copy()
    skeletons[:, HIPS] = 0
    return track._replace(skeletons=skeletons)


def mirrored(track):
    return Track(track.times, mirrored_skeletons(track.skeletons), mirrored_hands(track.hands))


@pytest.mark.parametrize("name", GESTURES)
def test_a_gesture_fires_once_and_its_repeat_fires_again(model, name):
    assert labels(model, performed(name, name)[0]) == [name, name]


@pytest.mark.parametrize("change", [without_depth, seated, mirrored])
def test_the_commands_need_no_depth_no_hips_and_no_particular_hand(model, change):
    assert labels(model, change(performed(*COMMANDS)[0])) == COMMANDS


def test_rate_place_size_and_hands_do_not_matter_to_the_papers_gestures(model):
    names = ["raise_left", "swing_right", "circle_left", "cross_hands"]
    track = performed(*names)[0]
    smaller = track.skeletons * (0.6, 0.6, 0.6, 1) + (1, 0, 2, 0)
    assert labels(model, track.at(slice(None, None, 3))) == names
    assert labels(model, track._replace(skeletons=smaller)) == names
    assert labels(model, without_depth(track)._replace(hands=0 * track.hands)) == names


def test_at_most_one_everyday_motion_in_a_hundred_fires(model):
    """Some do: a reach with a loose hand can look just like pointing."""
    streams = [performed(*[None] * 25, seed=seed)[0] for seed in range(12)]
    assert sum(len(labels(model, each)) for each in streams) <= 3


def test_an_event_names_its_hand_and_nine_in_ten_their_start(model):
    sides = {(True, False): "left", (False, True): "right", (True, True): "both"}
    errors = []
    for seed, name in enumerate(COMMANDS * 8):
        track, performance = performed(None, name, seed=seed)
        [cue] = performance.cues
        for gesture in heard(model, track):
            assert gesture.hand == sides[cue.arms]
            errors.append(abs(gesture.start - cue.start))
    assert len(errors) >= 44
    assert np.percentile(errors, 90) < 0.3


@pytest.mark.parametrize("seed", range(4))
def test_the_ray_runs_along_the_pointing_hand(model, seed):
    track, performance = performed("point", seed=seed)
    [cue] = performance.cues
    tick, side = int(30 * cue.evident) + 8, cue.arms.index(True)
    [point], [flat] = heard(model, track), heard(model, without_depth(track))
    assert point.direction @ performance.hands[tick, side, hand.AXIS] > np.cos(np.radians(30))
    assert point.origin == pytest.approx(track.skeletons[tick, WRISTS[side], :3], abs=0.05)
    assert (flat.direction[2], flat.origin) == (0, None)
    assert np.linalg.norm(flat.direction) == pytest.approx(1)


@pytest.mark.parametrize("name", ["raise_right", "stop", "point", "thumbs_up"])
def test_a_held_pose_fires_once_though_the_arms_are_lost_for_a_moment(model, name):
    track, tick = held(name, 12)
    for lost in (slice(tick + 30, tick + 42), slice(tick + 200, tick + 221)):
        track.skeletons[lost, ELBOWS + WRISTS] = track.hands[lost] = 0
    assert labels(model, track) == [name]


@pytest.mark.parametrize("name", ["raise_left", "stop", "wave"])
def test_a_call_is_heard_when_the_arm_is_already_up(model, name):
    track, performance = performed(name)
    assert labels(model, track.at(track.times > performance.cues[0].evident - 0.1)) == [name]


def test_a_gesture_ends_once_soon_after_the_arm_leaves(model):
    track, performance = performed("stop", None)
    recognizer, ends = GestureRecognizer(model), []
    for frame in zip(*track):
        recognizer.update(*frame)
        ends += [(gesture.label, frame[0]) for gesture in recognizer.ended]
    [(label, time)] = ends
    assert label == "stop"
    assert 0 < time - performance.cues[0].released < 1
    assert recognizer.finish() == []


def test_gestures_can_be_turned_off_and_made_harder_to_fire(model):
    track = performed("wave", "stop")[0]
    model.enable(["stop", "raise_left", "raise_right"])
    assert labels(model, track) == ["stop"]
    model.enable(None)
    model.set_sensitivity(dict(wave=0.0, stop=1.0))
    thresholds = dict(zip(model.classes, model.thresholds))
    assert thresholds["stop"] < thresholds["come"] < thresholds["wave"]
    with pytest.raises(InputError, match="no gesture hop"):
        model.enable(["hop"])


def test_a_mirrored_camera_keeps_left_and_right_true():
    frames = [SkeletonFrame(s, t, h) for t, s, h in zip(*mirrored(performed("raise_left")[0]))]
    for flag, label in ((False, "raise_right"), (True, "raise_left")):
        pipeline = Pipeline(mirrored=flag)
        assert [e.label for frame in frames for e in pipeline.update(frame).events] == [label]


def test_bad_joints_and_bad_clocks_cause_no_event(model, rng):
    track = performed()[0].at(np.zeros(300, int))
    track.skeletons[rng.random((300, 10)) < 0.1] = np.nan
    steps = rng.choice([0, 1 / 30, -0.5, 1e6], 300, p=[0.1, 0.84, 0.03, 0.03])
    assert labels(model, track._replace(times=steps.cumsum())) == []


def test_a_skeleton_file_keeps_the_hands_and_may_lack_them(tmp_path):
    track = performed("stop")[0]
    write_skeletons(tmp_path / "new.npz", *track)
    np.savez(tmp_path / "old.npz", format_version=1, time=track.times, keypoints=track.skeletons)
    assert read_track(tmp_path / "new.npz").hands == pytest.approx(track.hands, abs=1e-3)
    assert not read_track(tmp_path / "old.npz").hands.any()
    write_skeletons(tmp_path / "bad.npz", track.times, track.skeletons, track.hands[..., :5])
    with pytest.raises(InputError, match=r"bad\.npz: expected finite hands"):
        read_track(tmp_path / "bad.npz")
