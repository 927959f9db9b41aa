import json
import subprocess
import sys
import zipfile
from dataclasses import asdict

import cv2
import numpy as np
import pytest

from mmhri.runtime import Frame, Pipeline, open_source
from mmhri.runtime.engines.bundle import SHIPPED, Bundle
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.synthetic.demo_scene import LENS, TICKS_A_FRAME, DemoScene
from mmhri.synthetic.motion import perform


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_demo_reports_each_gesture_in_its_span_and_imports_no_torch(root, tmp_path):
    program = (
        "import sys; from mmhri.cli import main; status = main(['demo']);"
        "sys.exit(status or any(m.startswith(('torch', 'mmengine')) for m in sys.modules))"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    events, spans = read_lines(tmp_path / "mmhri-demo/events.jsonl"), DemoScene().spans
    assert [event["label"] for event in events] == [span.label for span in spans]
    assert all(span.start < e["time"] < span.end for e, span in zip(events, spans))
    assert {event["person"] for event in events} == {1}
    assert [frame.time for frame in open_source(tmp_path / "mmhri-demo/demo.mp4")][-1] > spans[
        -1
    ].end

    snippet = (root / "docs/running.md").read_text().split("```python")[1].split("```")[0]
    printed = subprocess.check_output([sys.executable, "-c", snippet], cwd=tmp_path, text=True)
    assert printed.startswith("raise_right from person 1, 2.")


def test_the_pipeline_finds_the_rendered_joints(scene):
    pipeline = Pipeline()
    for index, frame in enumerate(scene.filmed):
        pose, truth = pipeline.update(frame).pose, scene.true_joints(index * TICKS_A_FRAME)
        assert np.median(np.linalg.norm(pose.keypoints[:, :2] - LENS.project(truth), axis=1)) < 8
        assert np.median(np.linalg.norm(pose.keypoints_3d - truth, axis=1)) < 0.1


@pytest.mark.parametrize("scale", [0.5, 3])
def test_a_mirrored_webcam_of_any_size_reports_the_true_hand(scene, scale):
    pipeline, labels = Pipeline(mirrored=True), []
    for frame in scene.filmed:
        color = cv2.resize(frame.color[:, ::-1], None, fx=scale, fy=scale)
        labels += [event.label for event in pipeline.update(Frame(color, frame.time)).events]
    assert labels == ["raise_right"]


def test_there_is_a_pose_line_for_every_frame_and_each_source_starts_clean(mmhri, folder, tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), np.full((100, 100, 3), 90, np.uint8))
    assert (
        mmhri("run", folder, tmp_path / "empty.png", folder, "--poses", tmp_path / "p").status == 0
    )
    lines = read_lines(tmp_path / "p")
    assert [line["person"] for line in lines] == [1, 1, 1, None, 1, 1, 1]
    assert lines[:3] == lines[4:]
    assert np.shape(lines[0]["keypoints"]) == np.shape(lines[0]["keypoints_3d"]) == (10, 3)
    assert lines[3]["keypoints"] is lines[3]["keypoints_3d"] is lines[3]["box"] is None


def test_openvino_agrees_with_onnx_runtime(mmhri, folder):
    poses = [
        mmhri("run", folder, "--poses", "-", "--backend", b) for b in ("onnxruntime", "openvino")
    ]
    if "needs the extra" in poses[1].err:
        pytest.skip("OpenVINO is not installed")
    first, second = (np.array([line["keypoints"] for line in run.lines]) for run in poses)
    assert first == pytest.approx(second, abs=0.1)
    assert "openvino_telemetry" not in sys.modules


def test_events_from_a_skeleton_file(mmhri, skeletons, tmp_path):
    xyz, [span] = perform(np.random.default_rng(10**6), ["raise_left"])
    path = tmp_path / "señal 1.npz"
    write_skeletons(path, 100 + np.arange(len(xyz)) / 30, skeletons(xyz))
    [event] = mmhri("run", path, "--video", tmp_path / "out.mp4").lines
    assert (
        " ".join(event) == "source frame time type label score person hand start direction origin"
    )
    assert (event["source"], event["type"], event["label"]) == (str(path), "gesture", "raise_left")
    assert span.start < event["time"] == pytest.approx(event["frame"] / 30, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.mp4", "video"),
        ("a.jpg", "image"),
        ("a.npz", "skeleton"),
        ("a.txt", "video"),
        ("a.bag", "bag"),
    ],
)
@pytest.mark.parametrize("content", [b"", b"not what the name says\n" * 200])
def test_an_unreadable_file_leaves_earlier_outputs_alone(refused, tmp_path, name, cause, content):
    (tmp_path / name).write_bytes(content)
    earlier = '{"source": "a", "frame": 1, "time": 0.1, "type": "gesture", "label": "wave"}\n'
    (tmp_path / "events").write_text(earlier)
    outputs = ["--events", tmp_path / "events", "--video", tmp_path / "out.mp4"]
    refused(["run", tmp_path / name, *outputs], name, cause)
    assert {path.name for path in tmp_path.iterdir()} == {name, "events"}
    assert (tmp_path / "events").read_text() == earlier


def test_bad_arguments(refused, counted):
    picture = counted / "color/000000.jpg"
    refused(["run", "missing.mp4"], "missing.mp4", "no such file")
    refused(["run", picture, "--events", picture], picture, "overwrite")
    refused(["run", picture, "--backend", "abacus"], "abacus")
    refused(["run", picture, "--gestures", picture], picture, "not an mmhri bundle")
    cv2.imwrite(str(counted / "long.png"), np.zeros((2, 40_000), np.uint8))
    refused(["run", counted / "long.png"], "long.png", "limit")
    (counted / "empty").mkdir()
    refused(["run", counted / "empty"], "empty", "no pictures")


@pytest.mark.parametrize(
    ("depth", "cause"),
    [(np.ones((240, 320), np.uint16), "320x240"), (np.ones((480, 640), np.uint8), "16-bit")],
)
def test_depth_that_does_not_fit_the_colour(refused, counted, depth, cause):
    cv2.imwrite(str(counted / "depth/000001.png"), depth)
    refused(["run", counted], "000001.png", cause)


def test_frames_that_do_not_pair_up(refused, counted):
    (counted / "depth/000001.png").rename(counted / "depth/000007.png")
    refused(["run", counted], "000001.jpg", "000002.png")
    (counted / "depth/000007.png").unlink()
    refused(["run", counted], "3 colour and 2 depth")


def test_one_broken_source_does_not_stop_the_others(mmhri, folder, tmp_path):
    (tmp_path / "broken.mp4").touch()
    result = mmhri("run", tmp_path / "broken.mp4", folder, "--poses", "-")
    assert (result.status, len(result.lines)) == (1, 3)


def test_bundles_that_do_not_fit(refused, folder, tmp_path):
    path = tmp_path / "model.mmhri"
    Bundle("hoi", {}, {}).save(path)
    refused(["run", folder, "--gestures", path], path, "expected a gestures model")
    Bundle("gestures", Bundle.load("default", "gestures").settings, dict(scores=b"junk")).save(path)
    refused(["run", folder, "--gestures", path], path, "cannot load")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("bundle.json", '{"format_version": 99}')
    refused(["run", folder, "--gestures", path], path, "upgrade")


def test_a_bundle_of_format_version_1_opens_whole():
    with zipfile.ZipFile(SHIPPED / "gestures_msrc12.mmhri") as archive:
        manifest = json.loads(archive.read("bundle.json"))
    assert manifest["format_version"] == 1, "keep a version 1 bundle for this test"
    settings = asdict(Pipeline("msrc12").model.settings)
    assert settings == dict(manifest["settings"]["trigger"], exclusive=False, settling=0, release=0)


def test_a_skeleton_file_is_never_unpickled(refused, tmp_path):
    np.savez(tmp_path / "a.npz", time=np.array([0.0]), keypoints=np.array([print], object))
    refused(["run", tmp_path / "a.npz"], "a.npz", "pickle")


def test_a_full_disk_is_one_line(refused, folder):
    refused(["run", folder, "--poses", "/dev/full"], "No space")
