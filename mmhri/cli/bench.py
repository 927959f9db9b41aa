"""Time each stage of the live pipeline on each back end that this machine has."""

from __future__ import annotations

import time
from argparse import ArgumentParser, Namespace
from itertools import islice
from typing import Any, Callable, Sequence

PAPER = "For comparison, the paper reports 112 frames/s on a Jetson AGX Xavier."
RENDERED = 20


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--backend", metavar="B", help="time only this one")
    add("--frames", type=int, default=300, metavar="N", help="timed calls a stage (default: 300)")
    add("--hoi", metavar="MODEL", help="also time an interaction bundle, or default")


def _row(backend: str, stage: str, step: Callable[[Any], Any], inputs: Sequence) -> str:
    import numpy as np

    step(inputs[0])
    milliseconds = []
    for each in inputs[1:]:
        start = time.perf_counter()
        step(each)
        milliseconds.append(1000 * (time.perf_counter() - start))
    median, tail = np.percentile(milliseconds, [50, 99])
    return f"{backend:13}{stage:16}{median:11.2f}{tail:9.2f}{1000 / np.mean(milliseconds):10.0f}"


def _time_backend(backend: str, frames: list, hoi: str | None) -> None:
    from mmhri.runtime import Pipeline
    from mmhri.runtime.gestures.recognizer import GestureRecognizer
    from mmhri.runtime.interactions.detector import load_detector
    from mmhri.runtime.people.conversions import skeleton_of
    from mmhri.runtime.people.crops import Square
    from mmhri.runtime.people.lifting import lift

    pipeline = Pipeline(backend=backend)
    pose, stages = pipeline.update(frames[0]).pose, pipeline.tracker.stages
    assert pose is not None and pose.keypoints is not None, "the rendered person is found"
    xy, skeleton = pose.keypoints[:, :2], skeleton_of(pose)
    recognizer = GestureRecognizer(pipeline.model)
    steps: dict[str, Callable] = {
        "pre-attention": lambda frame: stages.attend(frame.color, frame.depth),
        "pose": lambda frame: stages.joints_in(frame.color, Square.around_torso(xy)),
        "lifting": lambda frame: lift(xy, frame.depth, frame.intrinsics, 2.3),
        "gestures": lambda frame: recognizer.update(frame.time, skeleton),
        "whole pipeline": pipeline.update,
    }
    for stage, step in steps.items():
        print(_row(backend, stage, step, frames), flush=True)
    if hoi:
        detect = load_detector(hoi, backend)
        print(_row(backend, "interactions", detect, [frame.color for frame in frames[:21]]))


def main(args: Namespace) -> int:
    from dataclasses import replace

    from mmhri.runtime import InputError
    from mmhri.runtime.engines import BACKENDS, check_backend, is_usable
    from mmhri.synthetic.demo_scene import DemoScene

    if args.frames < 1:
        raise InputError(f"expected --frames above 0, got {args.frames}")
    check_backend(args.backend or "auto")
    scene = list(islice(DemoScene().frames(), RENDERED))
    scene += scene[::-1]  # to and fro, so that the person never jumps
    frames = [replace(scene[i % len(scene)], time=i / 30) for i in range(args.frames + 1)]
    print(f"Rendered 640x480 RGB-D frames. {PAPER}")
    print(f"{'back end':13}{'stage':16}{'median ms':>11}{'99th ms':>9}{'a second':>10}")
    for backend in [args.backend] if args.backend else filter(is_usable, BACKENDS):
        _time_backend(backend, frames, args.hoi)
    return 0
