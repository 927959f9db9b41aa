"""Faulty input gives no traceback, no false event and no file that only looks whole."""

import json
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from mmhri.runtime import Frame, Pipeline, SkeletonFrame
from mmhri.runtime.outputs.records import pose_record
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.synthetic.motion import perform

FAULTS = {
    "size changes": lambda f, i: f if i % 3 else Frame(f.color[::2, ::2].copy(), f.time),
    "time repeats": lambda f, i: replace(f, time=float(i // 4)),
    "time jumps": lambda f, i: replace(f, time=f.time + 1e6 * (i // 5)),
    "time runs backwards": lambda f, i: replace(f, time=-f.time),
    **{
        f"depth is {value}": lambda f, i, value=value: (
            replace(f, depth=np.full_like(f.depth, value)) if i % 4 else f
        )
        for value in (0, 65.535, np.nan, np.inf)
    },
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_person_who_stands_still_fires_nothing(scene, fault):
    pipeline = Pipeline()
    for index in range(24):
        result = pipeline.update(FAULTS[fault](replace(scene.filmed[0], time=index / 15), index))
        assert result.events == []
        json.dumps(pose_record("", result), allow_nan=False)
        if result.pose is not None and result.pose.keypoints_3d is not None:
            assert result.pose.keypoints_3d[:, 2] == pytest.approx(2.3, abs=0.6)


def test_joints_that_are_not_numbers_fire_nothing(skeletons, rng):
    stream, pipeline = skeletons(perform(rng, [], gap=(9, 9))[0]), Pipeline()
    stream[rng.random(stream.shape) < 0.05] = np.nan
    results = [pipeline.update(SkeletonFrame(each, i / 30)) for i, each in enumerate(stream)]
    assert not any(result.events for result in results)
    json.dumps([pose_record("", result) for result in results], allow_nan=False)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, "closed pipe"])
def test_a_run_that_is_cut_off(skeletons, tmp_path, blow):
    stream = np.tile(
        skeletons(perform(np.random.default_rng(10**6), ["raise_left"])[0]), (500, 1, 1)
    )
    write_skeletons(tmp_path / "long.npz", np.arange(len(stream)) / 30, stream)
    command = [
        sys.executable,
        "-m",
        "mmhri",
        "run",
        "long.npz",
        "--poses",
        "p.jsonl",
        "--video",
        "v.mp4",
    ]
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        assert json.loads(process.stdout.readline())["label"] == "raise_left"  # flushed as it fired
        process.stdout.close() if blow == "closed pipe" else process.send_signal(blow)
        assert process.stderr.read() == ""
    assert process.returncode == (141 if blow == "closed pipe" else 130)
    assert [path.name for path in tmp_path.iterdir()] == ["long.npz"]
