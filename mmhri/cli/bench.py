"""Time each stage of the live pipeline on each back end that this machine has."""

from __future__ import annotations

import time
from argparse import ArgumentParser, Namespace
from itertools import cycle, islice
from typing import Any, Callable, Sequence

PAPER = "For comparison, the paper reports 112 frames/s on a Jetson AGX Xavier."
RENDERED = 20  # frames, which are played to and fro
INTERACTION_CALLS = 20
TORSO_DISTANCE = 2.3  # metres, in the rendered scene


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--backend", metavar="B", help="time only this one")
    add("--frames", type=int, default=300, metavar="N", help="timed calls a stage (default: 300)")
    add("--hoi", metavar="MODEL", help="also time an interaction bundle, or default")


def _row(backend: str, stage: str, step: Callable[[Any], Any], inputs: Sequence) -> str:
    import numpy as np

    step(inputs[0])  # the first call may load or allocate
    milliseconds = []
    for each in inputs[1:]:
        start = time.perf_counter()
        step(each)
        milliseconds.append(1000 * (time.perf_counter() - start))
    median, tail = np.percentile(milliseconds, [50, 99])
    return f"{backend:13}{stage:16}{median:11.2f}{tail:9.2f}{1000 / np.mean(milliseconds):10.0f}"


def _time_backend(backend: str, scene: list, frames: list, hoi: str | None) -> None:
    from mmhri.runtime import InputError, Pipeline
    from mmhri.runtime.gestures.recognizer import GestureRecognizer
    from mmhri.runtime.interactions.detector import load_detector
    from mmhri.runtime.people.conversions import skeleton_of
    from mmhri.runtime.people.crops import Square
    from mmhri.runtime.people.hands import Arm
    from mmhri.runtime.people.lifting import lift

    pipeline = Pipeline(backend=backend)
    pose = [pipeline.update(frame).pose for frame in scene][-1]
    if pose is None or pose.keypoints is None:
        raise InputError(f"the {backend} back end does not find the rendered person")
    pipeline.reset()
    xy, skeleton = pose.keypoints[:, :2], skeleton_of(pose)
    stages, hands = pipeline.tracker.stages, pipeline.tracker.hands
    body, recognizer = Square.around_torso(xy), GestureRecognizer(pipeline.model)
    steps: dict[str, Callable] = {
        "finding people": stages.find_people,
        "pose": lambda frame: stages.pose_in(frame, body),
    }
    if hands is not None:
        around_hand = Arm.of(pose.keypoints, "right").search_square()
        steps["one hand"] = lambda frame: hands.look(frame.color, around_hand)
    steps["lifting"] = lambda frame: lift(xy, frame.depth, frame.intrinsics, TORSO_DISTANCE)
    steps["gestures"] = lambda frame: recognizer.update(frame.time, skeleton)
    steps["whole pipeline"] = pipeline.update
    for stage, step in steps.items():
        print(_row(backend, stage, step, frames), flush=True)
    if hoi:
        detect = load_detector(hoi, backend)
        pictures = [frame.color for frame in frames[: INTERACTION_CALLS + 1]]
        print(_row(backend, "interactions", detect, pictures))


def main(args: Namespace) -> int:
    from dataclasses import replace

    from mmhri.runtime import InputError
    from mmhri.runtime.engines import BACKENDS, check_backend, fault, is_usable
    from mmhri.synthetic.demo_scene import DemoScene

    if args.frames < 1:
        raise InputError(f"expected --frames above 0, got {args.frames}")
    check_backend(args.backend or "auto")
    scene = list(islice(DemoScene().frames(), RENDERED))
    endless = cycle(scene + scene[::-1])  # so that the person never jumps
    frames = [replace(next(endless), time=index / 30) for index in range(args.frames + 1)]
    print(f"Rendered 640x480 RGB-D frames. {PAPER}")
    print(f"{'back end':13}{'stage':16}{'median ms':>11}{'99th ms':>9}{'a second':>10}")
    working = (name for name in BACKENDS if is_usable(name) and not fault(name))
    for backend in [args.backend] if args.backend else ["auto", *working]:
        _time_backend(backend, scene, frames, args.hoi)
    return 0
