"""No output replaces a file of another kind or a part of an input, and a failed write is named."""

import json
import os
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest

from mmhri.cli.shared import guard_outputs
from mmhri.runtime import InputError
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.files import read_image
from mmhri.runtime.outputs.kinds import KINDS
from mmhri.runtime.outputs.pictures import drawing_suffix, write_drawing
from mmhri.runtime.outputs.video import video_file

GREY = np.full((48, 64, 3), 90, np.uint8)
HOI_LINE = dict(source="photo.jpg", frame=0, interactions=[])
LINES = {
    "events.jsonl": dict(source="0", frame=1, time=0.1, type="gesture", label="wave"),
    "poses.jsonl": dict(source="0", frame=1, time=0.1, person=None, keypoints=None),
    "found.jsonl": HOI_LINE,
    "offered.jsonl": dict(HOI_LINE, labelled_by="model"),
    "corrected.jsonl": dict(HOI_LINE, labelled_by="annotator"),
    "written.jsonl": dict(source="photo.jpg", interactions=[]),
    "intrinsic.json": dict(fx=60, fy=60, cx=32, cy=24),
    "tasks.json": [dict(data={}, predictions=[])],
    "export.json": [dict(data={}, annotations=[])],
}
REPLACEABLE = dict(
    events={"events.jsonl"},
    poses={"poses.jsonl"},
    interactions={"found.jsonl"},
    training_set={"offered.jsonl"},
    corrected_set={"found.jsonl", "offered.jsonl", "corrected.jsonl"},
    tasks={"tasks.json"},
    interface={"tasks.xml"},
    video={"drawn.mp4", "drawn.mkv"},
    picture={"drawn.jpg"},
    drawings={"drawn.mp4", "drawn.mkv", "drawn.jpg"},
    recording={"take"},
    bundle={"gestures.mmhri", "hoi.mmhri"},
    gestures_bundle={"gestures.mmhri"},
    hoi_bundle={"hoi.mmhri"},
    checkpoint={"epoch.pth"},
)


@pytest.fixture
def files(tmp_path):
    for name, record in LINES.items():
        (tmp_path / name).write_text(json.dumps(record) + "\n")
    for name in ("notes.txt", "README", "epoch.pth", "take/recording.json", "photos/a.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("precious")
    (tmp_path / "tasks.xml").write_text("<View>\n</View>\n")
    for name in ("drawn.mp4", "drawn.mkv"):
        with video_file(tmp_path / name) as video:
            video.write(GREY, 0)
    with av.open(str(tmp_path / "filmed.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", 30)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(GREY)) + stream.encode())
    write_drawing(tmp_path / "drawn.jpg", GREY)
    cv2.imwrite(str(tmp_path / "photo.jpg"), GREY)
    for task in ("gestures", "hoi"):
        Bundle(task, {}, {}).save(tmp_path / f"{task}.mmhri")
    return tmp_path


def is_allowed(inputs=(), **outputs):
    try:
        guard_outputs(inputs, **outputs)
    except InputError:
        return False
    return True


def test_each_kind_replaces_its_own_and_nothing_else(files):
    allowed = {
        kind: {path.name for path in files.iterdir() if is_allowed(**{kind: path})}
        for kind in KINDS
    }
    assert allowed == REPLACEABLE


def test_a_live_run_adds_to_its_log_even_if_that_is_torn(files):
    (files / "torn.jsonl").write_text('{"sour')
    names = {path.name for path in files.iterdir() if is_allowed(live=True, events=path)}
    assert names == {"events.jsonl", "torn.jsonl"}


def test_an_input_is_known_under_any_name(files):
    (files / "link.jsonl").symlink_to(files / "poses.jsonl")
    os.link(files / "poses.jsonl", files / "hard.jsonl")
    for name in ("poses.jsonl", "take/../poses.jsonl", "link.jsonl", "hard.jsonl"):
        assert is_allowed(poses=files / name)
        assert not is_allowed([files / "poses.jsonl"], poses=files / name)
    assert not is_allowed(events=files / "new", poses=files / "take/../new")


def test_nothing_is_added_to_a_recording_that_would_change_it(folder):
    assert is_allowed([folder], events=folder / "events.jsonl", video=folder / "seen.mp4")
    assert not is_allowed([folder], drawings=[folder / "color/new.jpg"])
    assert not is_allowed([folder], events=folder / "metadata.yaml")


@pytest.mark.parametrize(
    "command",
    [
        "run --events filmed.mp4 drawn.mp4",
        "run --video filmed.mp4 drawn.mp4",
        "run photo.jpg --poses events.jsonl",
        "run take --events take/recording.json",
        "run photo.jpg --events intrinsic.json",
        "hoi --json photo.jpg drawn.jpg",
        "hoi photos --json photos/a.jpg",
        "hoi photo.jpg --training-set corrected.jsonl",
        "hoi --export gestures.mmhri",
        "hoi other/a.jpg --show-dir photos",
        "convert offered.jsonl export.json",
        "convert offered.jsonl intrinsic.json",
        "convert export.json events.jsonl",
        "teach lesson --out filmed.mp4 --force",
        "teach lesson --out hoi.mmhri --force",
        "record photo.jpg --out take",
        "demo --out other",
    ],
)
def test_every_command_obeys(files, mmhri, monkeypatch, command):
    def contents():
        return {path: path.read_bytes() for path in files.rglob("*") if path.is_file()}

    (files / "other").mkdir()
    for name in ("a.jpg", "demo.mp4"):
        (files / "other" / name).write_bytes((files / "photo.jpg").read_bytes())
    (files / "lesson/wave").mkdir(parents=True)
    (files / "lesson/wave/a.mp4").touch()
    monkeypatch.chdir(files)
    before, result = contents(), mmhri(*command.split())
    if "needs the extra" in result.err:
        pytest.skip(result.err)
    assert result.status == 1
    assert "overwrite" in result.err or "not empty" in result.err
    assert contents() == before


def test_a_command_replaces_its_own_earlier_outputs(mmhri, folder):
    outputs = ["--poses", folder / "poses.jsonl", "--video", folder / "seen.mp4"]
    for _ in range(2):
        assert mmhri("run", folder, "--events", folder / "events.jsonl", *outputs).status == 0
    assert len((folder / "poses.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize("name", ["a.jpg", "a.PNG", "a.bmp", "a.webp", "a.tif", "a.ppm", "a.HEIC"])
def test_a_marked_drawing_is_still_a_picture(tmp_path, name):
    path = tmp_path / f"a{drawing_suffix(name)}"
    write_drawing(path, GREY)
    assert cv2.imread(str(path)) == pytest.approx(GREY, abs=2)
    assert read_image(path) == pytest.approx(GREY, abs=2)


FULL_DISK = """
import resource, sys
import numpy as np
from mmhri.cli.failures import guarded
from mmhri.runtime.files import write_image
from mmhri.runtime.outputs.json_lines import json_lines
from mmhri.runtime.outputs.video import video_file

noise = np.random.default_rng(0).integers(0, 255, (20, 128, 128, 3), np.uint8)

def lines(name, live):
    with json_lines(name, live) as write:
        for _ in range(99):
            write(dict(text=99 * "a"))

def video(name, live):
    with video_file(name, live) as writer:
        for index, picture in enumerate(noise):
            writer.write(picture, index / 10)

resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
guarded(lambda: write_image("a.png", noise[0]))
guarded(lambda: lines("a.jsonl", False))
guarded(lambda: lines("live.jsonl", True))
guarded(lambda: video("a.mp4", False))
guarded(lambda: video("live.mp4", True))
guarded(lambda: lines("/dev/full", False))
guarded(lambda: lines("-", False))
"""


def test_a_full_disk_names_the_file(tmp_path):
    with open("/dev/full", "w") as full:
        ran = subprocess.run(
            [sys.executable, "-B", "-c", FULL_DISK],
            cwd=tmp_path,
            stdout=full,
            stderr=subprocess.PIPE,
        )
    named = [line.split(": ")[1] for line in ran.stderr.decode().splitlines()]
    expected = ["a.png", "a.jsonl", "live.jsonl", "a.mp4", "live.mp4", "/dev/full"]
    assert named == [*expected, "standard output"]
    assert {path.name for path in tmp_path.iterdir()} == {"live.jsonl", "live.mp4"}
