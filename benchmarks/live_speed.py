"""Time the live pipeline beside MediaPipe Pose (full model, tracking), from a decoded frame on.

Each contender runs in a process of its own on the same cores, and they take turns clip by clip.
MediaPipe needs an environment of its own: ``pip install mediapipe==0.10.21``.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Callable, Iterator

import cv2
import numpy as np

Step = Callable[[np.ndarray, float], object]


def ours(args: argparse.Namespace) -> Callable:
    from mmhri.runtime import Frame, Pipeline

    pipeline = Pipeline(pose=args.pose_model, backend=args.backend, threads=args.threads)

    @contextmanager
    def fresh() -> Iterator[Step]:
        pipeline.update(Frame(np.zeros((480, 640, 3), np.uint8)))  # as MediaPipe gets below
        pipeline.reset()
        yield lambda color, seconds: pipeline.update(Frame(color, seconds))

    return fresh


def peer(args: argparse.Namespace) -> Callable:
    import mediapipe

    @contextmanager
    def fresh() -> Iterator[Step]:
        with mediapipe.solutions.pose.Pose(model_complexity=1) as pose:
            pose.process(np.zeros((480, 640, 3), np.uint8))  # start-up is not timed
            yield lambda color, _: pose.process(cv2.cvtColor(color, cv2.COLOR_BGR2RGB))

    return fresh


def serve(fresh: Callable) -> None:
    """Answer each path on standard input with its frames' times and the peak memory so far."""
    for line in sys.stdin:
        one_thread = [cv2.CAP_PROP_N_THREADS, 1]  # or decoding would run on during the timed part
        video, milliseconds = cv2.VideoCapture(line.rstrip("\n"), cv2.CAP_ANY, one_thread), []
        with fresh() as step:
            while (color := video.read()[1]) is not None:
                seconds, start = video.get(cv2.CAP_PROP_POS_MSEC) / 1000, time.perf_counter()
                step(color, seconds)
                milliseconds.append(1000 * (time.perf_counter() - start))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(json.dumps([milliseconds, peak]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder, searched for .mp4 files")
    parser.add_argument("--mediapipe-python", help="the interpreter that has MediaPipe")
    parser.add_argument("--pose-model", default="default")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--threads", type=int, help="for our pose networks")
    parser.add_argument("--serve", choices=["mmhri", "MediaPipe"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(dict(mmhri=ours, MediaPipe=peer)[args.serve](args))
    pythons = dict(mmhri=sys.executable, MediaPipe=args.mediapipe_python)
    times: dict[str, list] = {name: [] for name, python in pythons.items() if python}
    peaks, pipes = {}, dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with ExitStack() as stack:
        commands = {name: [pythons[name], *sys.argv, "--serve", name] for name in times}
        workers = {
            n: stack.enter_context(subprocess.Popen(c, **pipes)) for n, c in commands.items()
        }
        for video in sorted(args.videos.rglob("*.mp4")):
            for name, worker in workers.items():
                print(video, file=worker.stdin, flush=True)
                milliseconds, peaks[name] = json.loads(worker.stdout.readline())
                times[name] += milliseconds
    figures = {name: np.percentile(values, [50, 99]) for name, values in times.items()}
    for name, (median, tail) in figures.items():
        print(
            f"{name}: {len(times[name])} frames, median {median:.2f} ms, "
            f"99th percentile {tail:.2f} ms, peak memory {peaks[name]:.0f} MB"
        )
    if "MediaPipe" in figures:
        median, tail = figures["MediaPipe"] / figures["mmhri"]
        print(f"MediaPipe takes {median:.1f}x as long at the median, {tail:.1f}x at the 99th")


if __name__ == "__main__":
    main()
