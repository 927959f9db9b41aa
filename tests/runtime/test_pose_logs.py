"""A pose log, replayed, gives the events and the lines that made it."""

import json
from dataclasses import fields, replace
from itertools import cycle

import cv2
import numpy as np
import pytest

from mmhri.runtime import Frame, Hand, Pipeline, Pose, Result, SkeletonFrame, open_source, to_json
from mmhri.runtime.people import joints
from mmhri.runtime.people.hands_features import FEATURES
from mmhri.runtime.sources.rgbd_folder import write_rgbd_folder
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.synthetic.demo_scene import LENS
from mmhri.synthetic.motion import perform


@pytest.fixture
def replayed(mmhri, tmp_path):
    """Run, replay, check that both agree, and give the events."""

    def check(*sources, options=()):
        log, again = tmp_path / "poses.log", tmp_path / "again.jsonl"
        first = mmhri("run", *sources, "--report", "all", "--poses", log, *options)
        second = mmhri("run", log, "--report", "all", "--poses", again)
        assert (first.status, second.status) == (0, 0)
        assert second.lines == first.lines
        assert again.read_text().splitlines() == log.read_text().splitlines()
        return first.lines

    return check


def gestures(lines):
    return [line["label"] for line in lines if line["type"] == "gesture"]


@pytest.fixture
def raising(skeletons):
    return skeletons(perform(np.random.default_rng(10**6), ["raise_left"])[0])


@pytest.fixture
def log(mmhri, raising, tmp_path):
    write_skeletons(tmp_path / "a.npz", np.arange(len(raising)) / 30, raising)
    mmhri("run", tmp_path / "a.npz", "--poses", tmp_path / "log.jsonl")
    return tmp_path / "log.jsonl"


def test_a_mirrored_camera_with_depth(replayed, scene, tmp_path):
    write_rgbd_folder(tmp_path / "rgbd", scene.filmed)
    assert gestures(replayed(tmp_path / "rgbd", options=["--mirrored"])) == ["raise_left"]


@pytest.mark.parametrize("options", [[], ["--mirrored"]])
def test_several_real_clips_in_one_log(replayed, data, options):
    classes = ("attention", "stop", "left")
    clips = [data / f"iri_gesture/val/{name}/S3_{name}_2_4m_full.mp4" for name in classes]
    lines = replayed(*clips, options=options)
    assert gestures(lines)
    assert {line["source"] for line in lines} == set(map(str, clips))


def test_skeletons_with_missing_joints_and_the_same_source_twice(replayed, raising, rng, tmp_path):
    raising[:, 8:][rng.random((len(raising), 2)) < 0.1] = np.nan
    write_skeletons(tmp_path / "a.npz", np.arange(len(raising)) / 30, raising)
    assert gestures(replayed(tmp_path / "a.npz", tmp_path / "a.npz")) == ["raise_left"] * 2


def test_a_camera_that_fails(scene, tmp_path):
    live, black = Pipeline(report="all", lost_after=1e-9), np.zeros((48, 64, 3), np.uint8)
    results = [live.update(frame) for frame in scene.filmed[:4]]
    results.append(live.idle())
    results.append(live.update(Frame(black, 5.0)))
    results += [live.update(replace(scene.filmed[0], time=6 + step / 2)) for step in range(6)]
    events = [to_json(event) for result in results for event in result.events]
    health = [each["label"] for each in map(json.loads, events) if each["type"] == "health"]
    assert health == ["lost", "dark", "ok", "frozen"]
    (tmp_path / "log").write_text("".join(to_json(result) + "\n" for result in results))
    replay = Pipeline(report="all").run(open_source(tmp_path / "log"))
    assert [to_json(event) for _, result in replay for event in result.events] == events


def test_a_line_has_the_fields_of_a_result_and_its_pose(scene, raising):
    names = {each.name for kind in (Result, Pose) for each in fields(kind)} - {"pose", "events"}
    pictured = json.loads(to_json(Pipeline().update(scene.filmed[0])))
    given = json.loads(to_json(Pipeline().update(SkeletonFrame(raising[0], 0))))
    assert set(given) == {"source", *names}
    assert set(pictured) == set(given) - {"skeleton"}


def test_facing_is_judged_again_in_a_replay(mmhri, scene, tmp_path):
    pipeline, log = Pipeline(), tmp_path / "turned_away.jsonl"
    records = [json.loads(to_json(pipeline.update(frame))) for frame in scene.filmed]
    log.write_text("".join(json.dumps(dict(each, facing=0.1)) + "\n" for each in records))
    assert mmhri("run", log).lines == []
    assert gestures(mmhri("run", log, "--no-require-facing").lines) == ["raise_right"]


def test_a_log_of_release_0_2(mmhri, log):
    old = ("source", "frame", "time", "person", "box", "keypoints", "keypoints_3d", "scores")
    records = [json.loads(line) for line in log.read_text().splitlines()]
    log.write_text("".join(json.dumps({key: each[key] for key in old}) + "\n" for each in records))
    assert gestures(mmhri("run", log).lines) == ["raise_left"]


def test_a_log_that_a_power_cut_broke_and_a_restart_continued(mmhri, log, caplog):
    whole = log.read_text()
    for kept in (5, 600):
        log.write_text(f"{whole}{whole[:kept]}\n{whole}")
        assert gestures(mmhri("run", log).lines) == ["raise_left"] * 2
    assert "is cut short" in caplog.text


def test_files_that_are_not_pose_logs(mmhri, refused, log, tmp_path):
    first, *_ = log.read_text().splitlines()
    mmhri("run", log, "--events", tmp_path / "events.jsonl")
    refused(["run", tmp_path / "events.jsonl"], "events.jsonl", "no pose lines")
    damaged = dict(keypoints_3d=[[1, 2, 3]], time=None, camera="fine", size=[10**6, 1], frame="x")
    for key, value in damaged.items():
        log.write_text(f"{first}\n{json.dumps({**json.loads(first), key: value})}\n")
        refused(["run", log], "log.jsonl: line 2", "not a pose line")
    log.write_text("hello\n")
    refused(["run", log], "line 1")


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_challenger_with_hands_takes_over_from_one_who_holds_a_gesture(
    raising, rng, tmp_path, mirrored
):
    """Poses are scripted here, so that it does not depend on the pose model."""
    highest = int(raising[:, joints.LEFT_WRIST, 1].argmin())
    moments = np.arange(2 * len(raising))
    holder = raising[moments.clip(0, highest)]
    latecomer = raising[(moments - len(raising)).clip(0, None)] + (1, 0, 0, 0)

    def pose(person, skeleton, challenger=None):
        keypoints = np.column_stack([LENS.project(skeleton[:, :3]), np.ones(10)])
        wrist = keypoints[joints.LEFT_WRIST, :2]
        palm = Hand("palm", 0.9, np.append(wrist - 30, wrist), rng.random(len(FEATURES)) / 100)
        hands = dict(left=None, right=None) if person == 1 else dict(left=palm, right=None)
        box = np.append(keypoints[:, :2].min(0), keypoints[:, :2].max(0))
        return Pose(person, keypoints, skeleton[:, :3], box, 0.9, [], hands, challenger)

    live, results = Pipeline(mirrored=mirrored, report="gesture_end", frozen_after=0), []
    for index, first, second in zip(moments, holder, latecomer):
        taken_over = bool(results) and results[-1].pose.person == 2
        tracked = pose(2, second) if taken_over else pose(1, first, pose(2, second))
        live.tracker.update = lambda frame, tracked=tracked: tracked
        results.append(live.update(Frame(rng.integers(0, 256, (30, 40, 3), np.uint8), index / 30)))
    events = [event for result in results for event in result.events]
    assert [(event.person, event.type, getattr(event, "reason", None)) for event in events[:3]] == [
        (1, "gesture", None),
        (1, "gesture_end", "interrupted"),
        (2, "gesture", None),
    ]
    side = "right" if mirrored else "left"
    assert events[2].hand == side and results[events[2].frame].pose.hands[side].shape == "palm"

    (tmp_path / "log").write_text("".join(to_json(result) + "\n" for result in results))
    replay = [each for _, each in Pipeline(report="gesture_end").run(open_source(tmp_path / "log"))]
    assert list(map(to_json, replay)) == list(map(to_json, results))
    assert [to_json(event) for each in replay for event in each.events] == [*map(to_json, events)]


def test_a_bystander_who_takes_over_unless_the_interactor_is_locked(
    replayed, mmhri, data, tmp_path
):
    def halves(name, subject, zoom):
        clip = data / f"iri_gesture/val/{name}/{subject}_{name}_2_4m_full.mp4"
        for frame in open_source(clip):
            height, width = frame.color.shape[:2]
            size = round(width / 2 / zoom), round(height / zoom)
            middle = cv2.getRectSubPix(frame.color, size, (width / 2, height / 2))
            yield frame.time, cv2.resize(middle, (width // 2, height))

    near = [color for _, color in halves("static", "S8", zoom=1.2)]
    near = cycle(near + near[-2:0:-1])
    times, far = zip(*halves("attention", "S3", zoom=1))
    far = [far[0]] * 20 + list(far)
    frames = [Frame(np.hstack([next(near), color]), i * times[1]) for i, color in enumerate(far)]
    write_rgbd_folder(tmp_path / "two", frames)

    [event] = [line for line in replayed(tmp_path / "two") if line["type"] == "gesture"]
    poses = [json.loads(line) for line in (tmp_path / "poses.log").read_text().splitlines()]
    before, then = poses[event["frame"] - 1], poses[event["frame"]]
    assert event["person"] == before["challenger"]["person"] == then["person"] != before["person"]
    assert mmhri("run", tmp_path / "two", "--lock", before["person"]).lines == []
