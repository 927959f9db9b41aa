import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from mmhri.annotations.spans import read_spans
from mmhri.runtime import Frame, InputError, open_source
from mmhri.runtime.outputs.video import video_file
from mmhri.runtime.sources import reconnecting


@pytest.fixture
def video(tmp_path):
    def make(frames):
        with video_file(tmp_path / "camera.mp4") as writer:
            for index in range(frames):
                writer.write(np.full((48, 64, 3), index % 200, np.uint8), index / 10)
        return tmp_path / "camera.mp4"

    return make


def test_prompts_become_spans(mmhri, refused, video, tmp_path):
    script = "--gestures", "wave, ¡alto!", "--repeats", 2, "--countdown", 1, "--hold", 0.5
    result = mmhri("record", video(100), "--out", tmp_path / "take", *script)
    assert "NOW: ¡alto!" in result.err
    expected = [(1, 1.5, "wave"), (2.5, 3, "¡alto!"), (4, 4.5, "wave"), (5.5, 6, "¡alto!")]
    assert read_spans(tmp_path / "take/spans.csv") == {".": expected}
    frames = list(open_source(tmp_path / "take"))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(71) / 10)
    assert frames[50].color.mean() == pytest.approx(50, abs=4)
    refused(["record", video(1), "--out", tmp_path / "take"], "not empty")
    refused(["record", video(1), "--out", tmp_path / "b", "--gestures", "=1+1"], "formula")
    (tmp_path / "take/recording.json").write_text('{"format_version": 2}')
    refused(["record", tmp_path / "take", "--out", tmp_path / "c"], "recording.json", "upgrade")


def test_a_recording_keeps_its_depth(mmhri, folder, tmp_path):
    mmhri("record", folder, "--out", tmp_path / "copy")
    for before, after in zip(open_source(folder), open_source(tmp_path / "copy")):
        assert np.array_equal(before.depth, after.depth)
        assert (before.time, before.intrinsics) == (after.time, after.intrinsics)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_recording_is_readable(video, tmp_path, blow):
    command = [sys.executable, "-m", "mmhri", "record", video(3000), "--out", tmp_path / "take"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while len(list(tmp_path.glob("take/color/0*"))) < 5 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(blow)
        assert "Traceback" not in process.stderr.read()
    assert 5 <= len(list(open_source(tmp_path / "take"))) < 3000


@pytest.mark.parametrize("name", ["{:.6f}", "cam_{:.3f}", "ms", "ns"])
def test_frames_named_by_time_pair_by_time(tmp_path, name):
    scale = dict(ms=1e3, ns=1e9).get(name)
    for kind, times in dict(color=(0, 0.1, 0.5), depth=(0.02, 0.05, 0.09, 0.51)).items():
        (tmp_path / kind).mkdir()
        for seconds in times:
            stem = f"{(1.7e9 + seconds) * scale:.0f}" if scale else name.format(1.7e9 + seconds)
            cv2.imwrite(f"{tmp_path}/{kind}/{stem}.png", np.full((4, 4), 1000 * seconds, np.uint16))
    (tmp_path / "k.json").write_text('{"fx": "5,5", "fy": 5, "cx": 2, "cy": 2}')
    found = [(frame.time, frame.depth[0, 0]) for frame in open_source(tmp_path)]
    assert np.array(found) == pytest.approx(
        np.array([(0, 0.02), (0.1, 0.09), (0.5, 0.51)]), abs=1e-3
    )


def test_a_camera_that_drops_out_is_opened_again(monkeypatch):
    monkeypatch.setattr(sys.modules[reconnecting.__module__], "RETRY_SECONDS", 0.01)
    lives = iter([2, 0, 0, 2])

    def camera():
        count = next(lives)
        yield from (Frame(np.zeros((2, 2, 3), np.uint8), 5.0 * i) for i in range(count))
        raise InputError("unplugged")

    frames = filter(None, reconnecting(camera))
    times = [next(frames).time for _ in range(4)]
    assert times[:2] == [0, 5]
    assert times[2] > 5.02
    assert times[3] == pytest.approx(times[2] + 5)
    lives = iter([0])
    with pytest.raises(InputError, match="unplugged"):
        next(reconnecting(camera))
