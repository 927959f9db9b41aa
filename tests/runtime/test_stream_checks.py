"""Time is seconds and depth is metres, or the pipeline says why not."""

import time
from dataclasses import replace
from datetime import datetime
from itertools import islice

import numpy as np
import pytest

from mmhri.runtime import Frame, InputError, Intrinsics, Pipeline, Pose, SkeletonFrame, open_source
from mmhri.runtime.sources.rgbd_folder import write_rgbd_folder
from mmhri.runtime.stream_checks import StreamChecks
from mmhri.synthetic.demo_scene import LENS

BLACK = np.zeros((48, 64, 3), np.uint8)
ONES = np.ones((48, 64), np.float32)


def play(times):
    checks = StreamChecks()
    for seconds in times:
        checks.check_frame(Frame(BLACK) if seconds is None else Frame(BLACK, seconds))


@pytest.mark.parametrize(
    ("clock", "cause"),
    [
        (lambda t: None, "time stands still"),
        (lambda t: int(t), "time stands still"),
        (lambda t: t / 1000, "time stands still"),
        (lambda t: float(np.float32(1.8e9 + t)), "time stands still"),
        (lambda t: np.float32(1.8e9 + t), "float32 time"),
        (lambda t: 1000 * t, "milliseconds"),
        (lambda t: 1000 * (1.8e9 + t), "milliseconds"),
        (lambda t: round(1e9 * t), "nanoseconds"),
        (lambda t: round(1e9 * (1.8e9 + t)), "nanoseconds"),
        (lambda t: round(15 * t), "frame numbers"),
        (lambda t: -t, "backwards"),
        (lambda t: datetime.now(), "number of seconds"),
    ],
)
def test_a_clock_that_is_not_in_seconds_is_named(clock, cause):
    with pytest.raises(InputError, match=cause):
        play(clock(index / 15) for index in range(40))


@pytest.mark.parametrize(
    "clock",
    [
        lambda i: 1.8e9 + i / 30,
        lambda i: np.float32(i / 30),
        lambda i: i / 240,
        lambda i: i // 3 / 10,  # each frame thrice
        lambda i: i / 30 + 100 * (i // 8),  # a camera that keeps dropping out
        lambda i: i % 20 / 30,  # a clip in a loop
    ],
)
def test_a_true_clock_with_hiccups_passes(clock):
    play(map(clock, range(100)))


def test_frames_that_really_come_slowly_pass(monkeypatch):
    def slowly():
        for seconds in range(0, 60, 2):
            monkeypatch.setattr(time, "monotonic", lambda now=seconds: now)
            yield seconds

    play(slowly())


def test_photographs_need_no_time():
    checks = StreamChecks()
    for _ in range(30):
        checks.check_frame(Frame(BLACK, still=True))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Frame(None), "got None"),
        (lambda: Frame("photo.jpg"), "got str"),
        (lambda: Frame(BLACK[..., 0]), r"got \(48, 64\)"),
        (lambda: Frame(BLACK, None), "seconds"),
        (lambda: Frame(BLACK, ONES), "seconds"),
        (lambda: Frame(BLACK, 0, ONES.astype("u2"), LENS), "metres, got .* uint16"),
        (lambda: Frame(BLACK, 0, ONES.tolist(), LENS), "got list"),
        (lambda: Frame(BLACK, 0, ONES, (60, 60, 32, 24)), r"Intrinsics\(fx"),
        (lambda: Frame(BLACK, 0, ONES, dict(fx=60)), r"Intrinsics\(fx"),
        (lambda: Frame(BLACK, 0, ONES, np.zeros((3, 3))), "camera matrix"),
        (lambda: Intrinsics(None, 60, 32, 24), "numbers"),
        (lambda: SkeletonFrame(np.zeros((17, 3)), 0), r"\(10, 4\)"),
    ],
)
def test_what_is_not_a_frame_is_an_input_error(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_a_camera_matrix_and_float64_depth_are_taken():
    frame = Frame(BLACK, 0, ONES.astype(float), np.array([[60, 0, 32], [0, 61, 24], [0, 0, 1]]))
    assert (frame.intrinsics, frame.depth.dtype) == (Intrinsics(60, 61, 32, 24), np.float32)


def measure(checks, frame, xy, frames=10):
    pose = Pose(1, np.column_stack([xy, np.ones(10)]), None, None)
    for _ in range(frames):
        checks.check_frame(replace(frame, still=True))
        checks.check_pose(frame, pose)


@pytest.fixture
def person(scene):
    return scene.filmed[0], LENS.project(scene.true_joints(0))


@pytest.mark.parametrize(
    ("scale", "cause"),
    [
        (5, r"person is 1\d\.\d m away .*depth_scale"),
        (10, "depth_scale"),
        (2.5, "depth_scale"),
        (0.25, "depth_scale"),
        (1000, "millimetres"),
        (0.001, "expected metres"),
    ],
)
def test_depth_at_the_wrong_scale_is_named(person, scale, cause):
    frame, xy = person
    with pytest.raises(InputError, match=cause):
        measure(StreamChecks(), replace(frame, depth=frame.depth * scale), xy)


@pytest.mark.parametrize("scale", [0.5, 1.5, 2, 3])
def test_intrinsics_for_another_size_are_named(person, scale):
    frame, xy = person
    lens = Intrinsics(*(scale * value for value in (LENS.fx, LENS.fy, LENS.cx, LENS.cy)))
    with pytest.raises(InputError, match="intrinsics are for another picture size than 640x480"):
        measure(StreamChecks(), replace(frame, intrinsics=lens), xy)


@pytest.mark.parametrize("scale", [0.5, 1, 1.35])
def test_a_toddler_and_a_giant_pass(person, scale):
    frame, xy = person
    measure(StreamChecks(), replace(frame, depth=frame.depth * scale), xy)


def test_a_crop_passes(person):
    frame, xy = person
    lens = replace(LENS, cx=LENS.cx - 200)
    measure(
        StreamChecks(), Frame(frame.color[:, 200:], 0, frame.depth[:, 200:], lens), xy - (200, 0)
    )


def test_a_poster_is_no_fault_once_the_scale_is_known(person):
    frame, xy = person
    poster, checks = replace(frame, depth=frame.depth / 5), StreamChecks()
    measure(StreamChecks(), replace(poster, trusted=True), xy)
    measure(checks, frame, xy, frames=30)
    measure(checks, poster, xy, frames=60)


def test_the_pipeline_makes_these_checks(scene):
    pipeline, frame = Pipeline(), scene.filmed[0]
    with pytest.raises(InputError, match=r"got ndarray; pass Frame\(bgr"):
        pipeline.update(frame.color)
    with pytest.raises(InputError, match="time stands still"):
        for each in scene.filmed:
            pipeline.update(Frame(each.color))
    for scale in (5, 10, 0.2):
        pipeline.reset()
        with pytest.raises(InputError, match="depth_scale"):
            for each in scene.filmed[:6]:
                pipeline.update(replace(each, depth=each.depth * scale))


def test_the_command_names_the_folder_whose_scale_is_wrong(refused, folder):
    manifest = folder / "recording.json"
    manifest.write_text(manifest.read_text().replace("0.001", "0.005"))
    refused(["run", folder], f"{folder}: ", "shoulders", "depth_scale")


def test_a_sideways_camera_gives_the_gesture_with_rotate(mmhri, scene, tmp_path):
    # Turned a quarter anticlockwise, the pixel at (x, y) moves to (y, 639 - x).
    lens = Intrinsics(LENS.fy, LENS.fx, LENS.cy, 639 - LENS.cx)
    sideways = (Frame(np.rot90(f.color), f.time, np.rot90(f.depth), lens) for f in scene.filmed)
    write_rgbd_folder(tmp_path, sideways)
    assert next(iter(open_source(tmp_path, rotate=90))).intrinsics == LENS
    assert [event["label"] for event in mmhri("run", tmp_path, "--rotate", 90).lines] == [
        "raise_right"
    ]


@pytest.mark.parametrize("scale", [0.2, 2, 5])
def test_real_people_are_a_ruler(data, scale):
    pipeline, frames = Pipeline(), list(islice(open_source(data / "realsense/two_people"), 8))
    assert [pipeline.update(frame) for frame in frames][-1].pose.keypoints_3d is not None
    pipeline.reset()
    with pytest.raises(InputError, match="depth_scale"):
        for frame in frames:
            pipeline.update(replace(frame, depth=frame.depth * scale))
