"""Settings, and the events that are sent only when asked for."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from mmhri.runtime import Frame, InputError, Pipeline, SkeletonFrame, pipeline, to_json
from mmhri.runtime.sources import Source
from mmhri.runtime.sources.health import blindness
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.synthetic.motion import perform

NOBODY = np.zeros((10, 4))


@pytest.fixture
def raising(skeletons):
    """A raised left hand, at 30 frames a second."""
    xyz, _ = perform(np.random.default_rng(10**6), ["raise_left"])
    return skeletons(xyz)


@pytest.fixture
def until_it_fires(raising):
    [event] = events_of(Pipeline(), raising)
    return raising[: event.frame + 1]


@pytest.fixture
def clock(monkeypatch):
    """The pipeline's wall clock, as a list with one number in it."""
    now = [0.0]
    monkeypatch.setattr(pipeline, "monotonic", lambda: now[0])
    return now


def events_of(pipeline, skeletons):
    frames = (SkeletonFrame(each, pipeline.frames / 30) for each in skeletons)
    return [event for frame in frames for event in pipeline.update(frame).events]


def filmed(pipeline, pictures):
    return [pipeline.update(Frame(color, pipeline.frames / 10)) for color in pictures]


def told(events):
    return [(event.type, getattr(event, "reason", event.label)) for event in events]


def told_in(results):
    return told(event for result in results for event in result.events)


def noisy(rng, color, count):
    """What a sensor gives when nothing moves."""
    grain = (rng.integers(0, 7, color.shape, np.uint8) for _ in range(count))
    return [cv2.add(color, each) for each in grain]


@pytest.fixture
def room(rng):
    """Blocks of colour, with nobody among them."""
    blocks = rng.integers(40, 220, (6, 8, 3), np.uint8)
    return cv2.resize(blocks, (320, 240), interpolation=cv2.INTER_NEAREST)


@pytest.fixture
def standing(scene):
    return cv2.resize(scene.filmed[0].color, (320, 240), interpolation=cv2.INTER_AREA)


def test_gestures_are_turned_off_and_on_while_it_runs(raising):
    pipeline = Pipeline(only=["pause"])
    assert events_of(pipeline, raising) == []
    pipeline.configure(only="pause, raise_left")
    assert told(events_of(pipeline, raising)) == [("gesture", "raise_left")]
    pipeline.configure(only=[])
    assert events_of(pipeline, raising) == []


def test_a_more_sensitive_gesture_fires_sooner(raising):
    def fires_at(sensitivity):
        events = events_of(Pipeline(sensitivity=sensitivity), raising)
        return events[0].frame if events else np.inf

    assert fires_at({"raise_left": 1}) < fires_at(0)
    assert fires_at({"pause": 0}) == fires_at(0.5)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (dict(only=["hello"]), "'hello' is not one of .*raise_left"),
        (dict(only=3), "list of names"),
        (dict(sensitivity={"hello": 1}), "'hello'"),
        (dict(sensitivity=float("nan")), "0 to 1"),
        (dict(report="people"), "gesture_end, presence, health"),
        (dict(lock=1.5), "id"),
        (dict(max_distance=-1), "metres"),
        (dict(require_facing="no"), "true or false"),
        (dict(colour="red"), "no such setting"),
    ],
)
def test_a_refused_value_changes_nothing(settings, cause):
    pipeline = Pipeline()
    before = pipeline.settings
    with pytest.raises(InputError, match=cause):
        pipeline.configure(lost_after=9, **settings)
    assert pipeline.settings == before


def test_somebody_who_is_out_of_bounds_is_in_view_but_not_the_interactor(scene):
    pipeline, frames = Pipeline(), iter(scene.filmed)
    steps = [
        (dict(), True),
        (dict(max_distance=1.5), False),  # they stand 2.3 m away
        (dict(max_distance=3), True),
        (dict(lock=9), False),
        (dict(lock=None), True),
    ]
    for settings, is_interactor in steps:
        pipeline.configure(**settings)
        *_, result = map(pipeline.update, islice(frames, 3))
        assert 1 in [person.person for person in result.people]
        assert (result.pose is not None) == is_interactor


def test_a_held_gesture_ends_when_the_hand_comes_down(raising):
    highest = int(raising[:, 6, 1].argmin())  # the left wrist's y
    held_for = 5 * 30
    stream = np.insert(raising, highest, np.repeat(raising[[highest]], held_for, 0), axis=0)
    stream = np.concatenate([stream, np.repeat(stream[-1:], 30, 0)])
    gesture, end = events_of(Pipeline(report=["gesture_end"]), stream)
    assert told([gesture, end]) == [("gesture", "raise_left"), ("gesture_end", "released")]
    assert (end.label, end.hand, end.start) == ("raise_left", "left", gesture.start)
    assert gesture.frame < highest + held_for < end.frame


def test_somebody_who_vanishes_has_not_let_go(until_it_fires):
    pipeline = Pipeline(report="all")
    assert told(events_of(pipeline, until_it_fires))[0] == ("presence", "arrived")
    assert events_of(pipeline, [NOBODY] * 20) == []
    gone = [("gesture_end", "interrupted"), ("presence", "departed")]
    assert told(events_of(pipeline, [NOBODY] * 30)) == gone
    assert pipeline.finish() == []


def test_the_end_of_a_stream_interrupts_a_gesture_only_for_those_who_ask(until_it_fires):
    for report, expected in (("gesture_end", [("gesture_end", "interrupted")]), ("none", [])):
        pipeline = Pipeline(report=report)
        events_of(pipeline, until_it_fires)
        assert told(pipeline.finish()) == expected


def test_a_lost_camera_is_reported_once_and_nobody_departs(until_it_fires, clock):
    pipeline = Pipeline(report="all")
    events_of(pipeline, until_it_fires)
    clock[0] = 0.9
    assert pipeline.idle() is None
    clock[0] = 1.1
    lost = pipeline.idle()
    assert told(lost.events) == [("health", "lost"), ("gesture_end", "interrupted")]
    assert json.loads(to_json(lost))["camera"] == "lost"
    clock[0] = 60
    assert pipeline.idle() is None
    assert told(pipeline.update(SkeletonFrame(NOBODY, 60)).events) == [("health", "ok")]
    assert told(pipeline.update(SkeletonFrame(NOBODY, 62)).events) == [("presence", "departed")]


def test_a_camera_that_never_starts_is_lost(clock):
    def silent():
        while True:
            clock[0] += 0.01
            yield None

    frame, result = next(Pipeline(report="health").run(Source("camera", True, silent)))
    assert frame is None and told(result.events) == [("health", "lost")]


@pytest.mark.parametrize("fault", ["dark", "covered"])
def test_a_blind_camera_is_not_an_empty_room(standing, room, rng, fault):
    finger = np.linspace((30, 40, 110), (70, 90, 200), 320).astype(np.uint8)
    blind = room // 30 if fault == "dark" else np.tile(finger, (240, 1, 1))
    pipeline = Pipeline(report="presence,health")
    arrivals = told_in(filmed(pipeline, noisy(rng, standing, 5)))
    assert set(arrivals) == {("presence", "arrived")}
    results = filmed(pipeline, noisy(rng, blind, 30))
    assert told_in(results) == [("health", fault)]
    assert results[-1].camera == fault
    after = told_in(filmed(pipeline, noisy(rng, room, 30)))
    assert after == [("health", "ok"), *[("presence", "departed")] * len(arrivals)]


def test_a_brief_shadow_is_no_fault_and_a_stuck_picture_is(room, rng):
    pipeline = Pipeline(report="health")
    pictures = [*noisy(rng, room, 3), *noisy(rng, room // 30, 3), *noisy(rng, room, 3)]
    assert told_in(filmed(pipeline, pictures)) == []
    assert told_in(filmed(pipeline, [room] * 18)) == []
    assert told_in(filmed(pipeline, [room] * 5)) == [("health", "frozen")]
    assert told_in(filmed(pipeline, noisy(rng, room, 1))) == [("health", "ok")]
    pipeline.configure(frozen_after=None)
    assert told_in(filmed(pipeline, [room] * 25)) == []


def test_a_picture_that_freezes_in_mid_motion_fires_nothing(scene):
    """The same pictures fire where a still picture is believed, as from a simulator."""
    pipeline = Pipeline()
    fired_at = next(i for i, frame in enumerate(scene.filmed) if pipeline.update(frame).events)
    moving, last = scene.filmed[:fired_at], scene.filmed[fired_at - 1]
    frames = [*moving, *(replace(last, time=last.time + step / 15) for step in range(1, 20))]
    for frozen_after, expected in ((2, []), (None, [("gesture", "raise_right")])):
        pipeline = Pipeline(frozen_after=frozen_after)
        assert told_in(map(pipeline.update, frames)) == expected


def test_somebody_in_view_vouches_for_a_dim_picture_but_not_for_a_black_one(room):
    assert blindness(room // 10) == "dark"
    assert blindness(room // 10, somebody=True) == "ok"
    assert blindness(room // 40, somebody=True) == "dark"


def test_real_scenes_with_nobody_in_them_are_not_called_blind(data):
    pictures = sorted((data / "coco/nobody").glob("val*/*.jpg"))
    verdicts = [blindness(cv2.imread(str(path))) for path in pictures]
    assert len(verdicts) == 100 and verdicts.count("ok") >= 98


def test_the_options_are_the_settings(mmhri, refused, raising, tmp_path):
    path = tmp_path / "a.npz"
    write_skeletons(path, np.arange(len(raising)) / 30, raising)
    assert mmhri("run", path, "--only", "pause").lines == []
    lines = mmhri("run", path, "--report", "all", "--sensitivity", "raise_left=1").lines
    pipeline = Pipeline(report="all", sensitivity={"raise_left": 1})
    events = events_of(pipeline, raising) + pipeline.finish()
    assert [line["type"] for line in lines] == ["presence", "gesture", "gesture_end"]
    assert lines == [json.loads(to_json(event, str(path))) for event in events]
    refused(["run", path, "--only", "hello"], "hello", "raise_left")


def test_settings_come_on_standard_input_while_the_command_runs(raising, tmp_path):
    stream = np.tile(raising, (300, 1, 1))
    write_skeletons(tmp_path / "long.npz", np.arange(len(stream)) / 30, stream)
    command = [sys.executable, "-m", "mmhri", "run", "long.npz", "--control"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        assert json.loads(process.stdout.readline())["type"] == "gesture"
        print('stop\n\n{"report": ["gesture_end"]}', file=process.stdin, flush=True)
        assert "not a JSON object of settings" in process.stderr.readline()
        assert any(json.loads(line)["type"] == "gesture_end" for line in process.stdout)
        process.terminate()
        assert process.wait() == 130


def test_ros_without_rclpy_says_what_to_do(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    refused(["ros"], "rclpy", "setup.bash")
