"""Folders of frames, as data sets and people lay them out."""

import json
from datetime import datetime, timedelta

import cv2
import numpy as np
import pytest

from mmhri.cli.shared import pictures_of
from mmhri.runtime import Frame, InputError, Intrinsics, open_source
from mmhri.runtime.sources import is_recording
from mmhri.runtime.sources.rgbd_folder import write_rgbd_folder

LENS = dict(fx=60, fy=61, cx=32, cy=24)
K = [60, 0, 32, 0, 61, 24, 0, 0, 1]
ROS_YAML = """\
image_width: 64
image_height: 48
camera_name: head
camera_matrix:
  rows: 3
  cols: 3
  data: [60., 0., 32., 0., 6.1e1, 24., 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.1, -0.2, 1e-3, 0, 0]
"""
ORB_SLAM_YAML = """\
%YAML:1.0
Camera.fx: 60.0
Camera.fy: 61.0
Camera.cx: 32.0
Camera.cy: 24.0
Camera.k1: 0.1
Camera.k2: -0.2
Camera.p1: 0.001
DepthMapFactor: 1000.0
Tbc: !!opencv-matrix
  data: [1]
"""
ROSTOPIC_ECHO = f"height: 48\nwidth: 64\nD: [0.1, -0.2, 0.001, 0.0, 0.0]\nK: {K}\n---\n"


def write_frames(folder, names, depth=None, size=(48, 64)):
    """Each picture's brightness is its place in ``names``."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, name in enumerate(names):
        pixels = np.full(size, index, np.uint8) if depth is None else np.full(size, depth, "u2")
        cv2.imwrite(str(folder / f"{name}.png"), pixels)
    return folder


def rgbd(folder, files, depth=2500, color="color", size=(48, 64)):
    write_frames(folder / color, ["0", "1"], size=size)
    write_frames(folder / "depth", ["0", "1"], depth, size)
    for name, content in files.items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def first_frame(folder):
    return next(iter(open_source(folder)))


SECONDS = [0, 0.2, 0.5, 0.7, 0.9, 1.1]
NEW_YEAR = [datetime(2026, 12, 31, 23, 59, 59, 500_000) + timedelta(seconds=s) for s in SECONDS]
NOON = [moment - timedelta(hours=12) for moment in NEW_YEAR]


@pytest.mark.parametrize(
    "names",
    [
        [f"{moment:%Y-%m-%d_%H-%M-%S.%f}" for moment in NEW_YEAR],
        [f"IMG_{moment:%Y%m%d_%H%M%S_%f}"[:-3] for moment in NEW_YEAR],
        [f"cam2 {moment:%Y%m%dT%H%M%S.%f}Z" for moment in NEW_YEAR],
        [f"{moment:%Y%m%d%H%M%S%f}"[:-3] for moment in NEW_YEAR],
        [str(moment).replace(":", "-") for moment in NEW_YEAR],  # no fraction on the whole second
        [f"{moment:%H-%M-%S.%f}" for moment in NOON],
        [f"{moment:%d.%m.%Y %H.%M.%S.%f}" for moment in NOON],
        [f"{1305031102.175304 + s:.6f}" for s in SECONDS],
        [f"{1700000000.9 + s:.9f}".replace(".", "_") for s in SECONDS],
        [f"{1700000000.9 + s:.3f}_{index}_rgb" for index, s in enumerate(SECONDS)],
        [f"_Color_{1700000000123.4567 + 1000 * s:.4f}" for s in SECONDS],
        [f"{round(1e6 * s) + 5_000_000}" for s in SECONDS],
        [f"{round(1e6 * s):012d}" for s in SECONDS],
        [f"frame_{round(1e3 * s)}" for s in SECONDS],
        [f"{round(1e9 * s) + 1_500_000_000_000}" for s in SECONDS],  # ns since the boot
        [f"20260105_120059_{round(1e6 * s):09d}" for s in SECONDS],  # after the session's start
    ],
    ids=lambda names: names[0],
)
def test_frames_keep_the_times_in_their_names(tmp_path, names):
    frames = list(open_source(write_frames(tmp_path, names)))
    assert [frame.color[0, 0, 0] for frame in frames] == list(range(6))
    assert [frame.time for frame in frames] == pytest.approx(SECONDS, abs=1e-4)


def test_frames_dated_to_the_second_are_spread_evenly(tmp_path):
    names = [f"20260105_1200{57 + index // 4}_{index:03d}" for index in range(2, 11)]
    times = [frame.time for frame in open_source(write_frames(tmp_path, names))]
    assert times == pytest.approx(np.arange(9) / 4)


def test_a_plain_folder_of_counted_frames(tmp_path, caplog):
    write_frames(tmp_path, ["v1.5_8", "v1.5_9", "v1.5_10", "v1.5_12"])
    (tmp_path / "notes.txt").touch()
    assert is_recording(tmp_path)
    assert [frame.time * 30 for frame in open_source(tmp_path)] == pytest.approx([0, 1, 2, 4])
    assert "30 frames a second" in caplog.text
    assert list(open_source(tmp_path, fps=10))[1].time == 0.1
    (tmp_path / "video.json").write_text('{"fps": 5}')
    assert list(open_source(tmp_path))[1].time == 0.2
    (tmp_path / "clip.mp4").touch()
    assert not is_recording(tmp_path)


@pytest.mark.parametrize("start", [0, 1_033_333, 1_700_000_000_000_000])
def test_microsecond_names_pair_by_time_when_a_depth_frame_is_dropped(tmp_path, start):
    stamps = [start + 250_000 * index for index in range(4)]
    write_frames(tmp_path / "rgb", stamps)
    for index in (0, 2, 3):
        write_frames(tmp_path / "depth", [stamps[index] + 900], depth=1000 + 1000 * index)
    (tmp_path / "k.json").write_text(json.dumps(dict(LENS, fps=4)))
    frames = list(open_source(tmp_path))
    assert [None if f.depth is None else round(f.depth[0, 0]) for f in frames] == [1, None, 3, 4]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.25, 0.5, 0.75])


@pytest.mark.parametrize(
    ("units_a_metre", "files"),
    [
        (5000, {"k.json": dict(LENS, depth_factor=5000)}),
        (5000, {"k.json": dict(LENS, depth_scale=0.0002)}),
        (4000, {"k.json": LENS, "config.json": dict(depth_scale=4000.0, voxel_size=0.05)}),
        (10000, {"camera.json": dict(LENS, depth_scale=0.1)}),
        (1000, {"camera.json": dict(LENS, depth_scale=1.0)}),
        (10000, {"scene_camera.json": {n: dict(cam_K=K, depth_scale=0.1) for n in "01"}}),
        (6553.5, {"cam_params.json": dict(camera=dict(LENS, w=64, h=48, scale=6553.5))}),
        (5000, {"TUM1.yaml": ORB_SLAM_YAML.replace("1000.0", "5000.0")}),
        (5000, {"k.json": LENS, "rgb.txt": "# file: 'rgbd_dataset_freiburg1_xyz.bag'\n"}),
    ],
)
def test_depth_is_read_in_the_scale_that_its_layout_states(tmp_path, units_a_metre, files):
    frame = first_frame(rgbd(tmp_path, files, round(2.5 * units_a_metre), color="rgb"))
    assert frame.depth[0, 0] == pytest.approx(2.5, abs=1e-3)
    assert frame.intrinsics.fy == 61


def test_a_tum_recording_needs_no_file_of_ours(tmp_path):
    folder = rgbd(tmp_path / "rgbd_dataset_freiburg3_walking", {}, 12500, "rgb", (480, 640))
    frame = first_frame(folder)
    assert (frame.depth[0, 0], frame.intrinsics.fx) == pytest.approx((2.5, 525))


@pytest.mark.parametrize("text", [ROS_YAML, ORB_SLAM_YAML, ROSTOPIC_ECHO])
def test_yaml_intrinsics_with_distortion(tmp_path, text):
    files = {"head.yaml": text, "head_depth.yaml": ROS_YAML.replace("60.", "40.")}
    assert first_frame(rgbd(tmp_path, files)).intrinsics == Intrinsics(
        **LENS, distortion=(0.1, -0.2, 0.001)
    )


@pytest.mark.parametrize(
    "content",
    [
        '{"k": 3, "width": "wide", "fps": "n/a"}',
        '{"a": 1}\n{"a": 2}\n',
        "",
        "[[[",
        '{"fx": "echo"}',
    ],
)
@pytest.mark.parametrize("name", ["notes.json", "notes.yaml"])
def test_an_unrelated_file_is_passed_over(tmp_path, name, content):
    frame = first_frame(rgbd(tmp_path, {"k.json": LENS, name: content}))
    assert frame.intrinsics == Intrinsics(**LENS)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no JSON or YAML file"),
        ({"k.json": '{"fx": 60,'}, r"k\.json: not valid JSON"),
        ({"k.json": dict(LENS, width=128, height=96)}, r"k\.json: is for .* \(128, 96\)"),
        ({"k.json": dict(fx=120, fy=120, cx=64, cy=36)}, r"k\.json: .* another picture size"),
        ({"k.json": dict(fx=30, fy=30, cx=16, cy=12)}, r"k\.json: .* another picture size"),
        ({"k.json": dict(LENS, depth_scale=-1)}, r"k\.json: expected a positive depth_scale"),
        ({"a.json": LENS, "b.json": dict(LENS, fx=9)}, r"a\.json and b\.json disagree"),
        ({"a.json": dict(LENS, depth_scale=1000), "b.json": dict(depth_scale=5000)}, "disagree"),
    ],
)
def test_a_calibration_that_cannot_be_right_is_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        first_frame(rgbd(tmp_path, files))


def test_a_crop_that_states_its_size_is_believed(tmp_path):
    assert first_frame(rgbd(tmp_path, {"k.json": dict(LENS, cx=5, width=64, height=48)}))


def test_colour_and_depth_side_by_side(tmp_path):
    write_frames(tmp_path, ["frame-0.color", "frame-1.color"])
    write_frames(tmp_path, ["frame-0.depth", "frame-1.depth"], depth=2500)
    (tmp_path / "k.json").write_text(json.dumps(LENS))
    assert [frame.depth[0, 0] for frame in open_source(tmp_path)] == pytest.approx([2.5, 2.5])


@pytest.mark.parametrize("fisheye", [False, True])
def test_a_recording_keeps_its_lens_and_slow_times(tmp_path, fisheye):
    lens = Intrinsics(60, 61, 5, 24, (0.1, 0.2), fisheye)
    color, depth = np.zeros((48, 64, 3), np.uint8), np.ones((48, 64), np.float32)
    write_rgbd_folder(tmp_path, [Frame(color, time, depth, lens) for time in (0, 20, 40)])
    assert [(f.time, f.intrinsics) for f in open_source(tmp_path)] == [
        (time, lens) for time in (0, 20, 40)
    ]


def test_a_recording_of_format_1_opens_whole(tmp_path):
    write_frames(tmp_path / "color", ["000000.000000", "000000.066667"])
    write_frames(tmp_path / "depth", ["000000.000000", "000000.066667"], depth=2500)
    manifest = dict(LENS, cx=5, format_version=1, depth_scale=0.001)
    (tmp_path / "recording.json").write_text(json.dumps(manifest))
    _, last = open_source(tmp_path)
    assert (last.time, last.depth[0, 0], last.intrinsics.cx) == pytest.approx((0.066667, 2.5, 5))


def test_a_folder_of_photographs_leaves_nothing_out_unsaid(tmp_path, capsys):
    names = ["a.HEIC", "b.avif", "c.jfif", "d.JPG"]
    for name in (*names, "e.CR2", "labels.json", ".hidden.jpg"):
        (tmp_path / name).touch()
    assert pictures_of([str(tmp_path), "0"]) == [*(str(tmp_path / name) for name in names), "0"]
    assert capsys.readouterr().err == f"{tmp_path}: left out, as not pictures: e.CR2\n"
