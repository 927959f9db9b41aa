"""Time the whole live pipeline beside MoveNet Lightning's pose alone, from a decoded frame on.

Both run in this process and take turns, clip by clip. A frame's cost is the process's CPU time, so
every thread counts. MoveNet needs ``pip install ai-edge-litert`` and its INT8 ``.tflite`` file.
"""

from __future__ import annotations

import argparse
import resource
import time
from collections import defaultdict
from pathlib import Path
from typing import Callable

import cv2
import numpy as np

from mmhri.runtime import Frame, Pipeline, open_source

MOVENET_SIZE = 192
CROWD_DISTANCE = "_4m_"  # clips in which a person fits a third of the picture's width
STANDING = f"static/*{CROWD_DISTANCE}*.mp4"


def movenet(path: Path) -> Callable[[Frame], object]:
    from ai_edge_litert.interpreter import Interpreter

    model = Interpreter(str(path), num_threads=1)
    model.allocate_tensors()
    [given], [taken] = model.get_input_details(), model.get_output_details()

    def run(frame: Frame) -> np.ndarray:
        small = cv2.resize(frame.color, (MOVENET_SIZE, MOVENET_SIZE))
        model.set_tensor(given["index"], cv2.cvtColor(small, cv2.COLOR_BGR2RGB)[None])
        model.invoke()
        return model.get_tensor(taken["index"])

    return run


def costs(step: Callable[[Frame], object], frames: list[Frame]) -> list[tuple[float, float]]:
    """Give each frame's CPU and wall-clock milliseconds. No CPU time falls between two frames."""
    marks = [(time.process_time(), time.perf_counter())]
    for frame in frames:
        step(frame)
        marks.append((time.process_time(), time.perf_counter()))
    return (1000 * np.diff(marks, axis=0)).tolist()


def crowd(clip: list[Frame], others: list[list[Frame]]) -> list[Frame]:
    """Lay the middles of up to six clips out in two rows. The others play to and fro."""
    frames = []
    for index, frame in enumerate(clip):
        moment = [frame, *((each + each[::-1])[index % (2 * len(each))] for each in others)]
        tiles = [each.color[60:420, 160:480] for each in moment]
        tiles += [np.zeros_like(tiles[0])] * (6 - len(tiles))
        frames.append(Frame(np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])]), frame.time))
    return frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="IRI's val folder")
    parser.add_argument("--movenet", type=Path, help="its .tflite file")
    parser.add_argument("--pose-model", default="default")
    parser.add_argument("--gestures", default="default")
    args = parser.parse_args()
    pipelines = {
        "default": Pipeline(args.gestures, args.pose_model),
        "FP32": Pipeline(args.gestures, args.pose_model, "onnxruntime"),
    }
    contenders = {name: pipeline.update for name, pipeline in pipelines.items()}
    if args.movenet:
        contenders["MoveNet"] = movenet(args.movenet)
    times, far_clips = defaultdict(list), []
    standing = [list(open_source(path)) for path in sorted(args.videos.glob(STANDING))]
    for video in sorted(args.videos.rglob("*.mp4")):
        frames = list(open_source(video))
        for pipeline in pipelines.values():
            pipeline.reset()
        for name, step in contenders.items():
            times[name] += costs(step, frames)
        far_clips += [frames] * (CROWD_DISTANCE in video.name)
        if len(far_clips) == 6:
            companies = {
                "One in view": [],
                "Six, of whom five stand by": (standing * 5)[:5],
                "Six who all gesture": far_clips[1:],
            }
            for name, others in companies.items():
                pipelines["default"].reset()
                times[name] += costs(contenders["default"], crowd(far_clips[0], others))
            far_clips = []
    for name, rows in times.items():
        cpu, wall = np.transpose(rows)
        print(
            f"{name}: {len(rows)} frames; CPU mean {cpu.mean():.2f} ms, "
            f"99th percentile {np.percentile(cpu, 99):.2f}; wall-clock median "
            f"{np.median(wall):.2f}, 99th percentile {np.percentile(wall, 99):.2f}"
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
