import json
import threading

import cv2
import numpy as np
import pytest

from mmhri.runtime import InputError, Intrinsics, open_source
from mmhri.runtime.files import pictures_in
from mmhri.runtime.outputs.video import video_file
from mmhri.runtime.sources.background import newest
from mmhri.runtime.sources.pairing import nearest_pairs


def test_an_rgbd_folder_returns_what_was_saved(folder, scene):
    frames = list(open_source(folder))
    assert [frame.time for frame in frames] == pytest.approx([0, 1 / 15, 2 / 15], abs=1e-6)
    assert np.abs(frames[2].depth - scene.filmed[2].depth).max() < 0.001
    assert frames[0].intrinsics == scene.filmed[0].intrinsics


@pytest.mark.parametrize(
    "fields",
    [
        dict(fx=600, fy=610, cx=320, cy=240),
        dict(FX="600", FY=610, ppx=320, ppy=240, depth_scale=1000),
        dict(width=640, height=480, intrinsic_matrix=[600, 0, 0, 0, 610, 0, 320, 240, 1]),
        dict(K=[[600, 0, 320], [0, 610, 240], [0, 0, 1]]),
        dict(camera_matrix=dict(rows=3, cols=3, data=[600, 0, 320, 0, 610, 240, 0, 0, 1])),
    ],
)
def test_intrinsics_in_every_layout(folder, scene, fields):
    (folder / "recording.json").unlink()
    (folder / "intrinsics.json").write_text(json.dumps(fields), "utf-8-sig")
    (folder / "notes.json").write_text("[]")
    first = next(iter(open_source(folder)))
    assert first.intrinsics == Intrinsics(600, 610, 320, 240)
    assert np.abs(first.depth - scene.filmed[0].depth).max() < 0.001


def test_pictures_come_in_counting_order(tmp_path):
    for name in ("10.png", "2.PNG", "1.jpg", "._1.jpg", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in pictures_in(tmp_path)] == ["1.jpg", "2.PNG", "10.png"]


def test_video_keeps_uneven_times_and_odd_sizes(tmp_path):
    times = [0, 0.05, 0.3, 0.35]
    with video_file(tmp_path / "a:b.mp4") as video:
        for index, time in enumerate(times):
            video.write(np.full((51 + 40 * (index == 3), 71, 3), 60 * index, np.uint8), time)
    frames = list(open_source(tmp_path / "a:b.mp4"))
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert [frame.color[9, 9, 1] for frame in frames] == pytest.approx([0, 60, 120, 180], abs=4)


def test_grey_and_16_bit_pictures_become_bgr(tmp_path):
    cv2.imwrite(str(tmp_path / "deep.png"), np.full((8, 9), 0x8000, np.uint16))
    [frame] = open_source(tmp_path / "deep.png")
    assert frame.color.shape == (8, 9, 3)
    assert frame.color[0, 0].tolist() == [128] * 3


def test_a_live_source_skips_to_the_newest_frame():
    busy, done = threading.Event(), threading.Event()

    def camera():
        yield 0
        busy.wait()
        yield from range(1, 10)
        done.set()
        raise InputError("unplugged")

    frames = newest(camera())
    assert next(frames) == 0
    busy.set()
    done.wait()
    assert next(frames) == 9
    with pytest.raises(InputError, match="unplugged"):
        next(frames)


def test_colour_takes_the_nearest_depth():
    colors, depths = [(0.01, "a"), (0.03, "b"), (0.5, "c")], [(0, "d0"), (0.04, "d1")]
    pairs = [pair[1:] for pair in nearest_pairs(colors, depths)]
    assert pairs == [("a", "d0"), ("b", "d1"), ("c", None)]
