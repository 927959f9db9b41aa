"""Time every feature through the interfaces that users call, on an input and on one ten times it.

The inputs are rendered or generated, apart from the data sets in DATA. Commands are timed whole,
start-up included, each in a process of its own.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Callable

import cv2
import numpy as np

from mmhri.annotations import read_hico
from mmhri.runtime import Frame, Pipeline, SkeletonFrame, open_source
from mmhri.runtime.drawing import Annotator
from mmhri.runtime.outputs import hoi_record, json_lines, video_file
from mmhri.synthetic.demo_scene import DemoScene

ROOT = Path(__file__).parent.parent
FRAMES = 100


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(
    feature: str, interface: str, amount: str, work: Callable[[int], Any], scales: tuple = (1, 10)
) -> None:
    cells = [f"{seconds(lambda: work(scale)):.2f}" for scale in scales]
    print(f"| {feature} | {interface} | {amount} | {' | '.join([*cells, ''][:2])} |", flush=True)


def command(*arguments: object) -> None:
    program = [] if str(arguments[0]).endswith(".py") else ["-m", "mmhri"]
    subprocess.run(
        [sys.executable, *program, *map(str, arguments)], check=True, capture_output=True
    )


def looped(scene: list[Frame], count: int) -> list[Frame]:
    frames = islice(cycle(scene + scene[::-1]), count)
    return [Frame(f.color, index / 30, f.depth, f.intrinsics) for index, f in enumerate(frames)]


def film(path: Path, frames: list[Frame], size: tuple[int, int] = (640, 480)) -> Path:
    with video_file(path) as video:
        for frame in frames:
            video.write(cv2.resize(frame.color, size), frame.time)
    return path


def live_path(folder: Path, scene: list[Frame]) -> None:
    videos = {n: film(folder / f"{n}.mp4", looped(scene, n * FRAMES)) for n in (1, 10)}
    cv2.imwrite(str(folder / "one.jpg"), scene[0].color)
    pipeline, frames = Pipeline(), f"{FRAMES} frames"
    result = pipeline.update(scene[0])
    row("Help", "command", "", lambda _: command("--help"), (1,))
    row("First pose", "command", "1 image", lambda _: command("run", folder / "one.jpg"), (1,))
    row("Decoding", "Python", frames, lambda n: sum(1 for _ in open_source(videos[n])))
    row(
        "Pose and triggers, RGB-D",
        "Python",
        frames,
        lambda n: list(map(pipeline.update, looped(scene, n * FRAMES))),
    )
    row(
        "Drawing",
        "Python",
        frames,
        lambda n: sum(Annotator().update(scene[0], result).ndim for _ in range(n * FRAMES)),
    )
    row("Video to events", "command", frames, lambda n: command("run", videos[n]))
    row(
        "Video to drawn video",
        "command",
        frames,
        lambda n: command("run", videos[n], "--video", folder / "out.mp4"),
    )
    for name, size in (("1080p", (1440, 1080)), ("4K", (2880, 2160))):
        large = film(folder / "large.mp4", looped(scene, FRAMES), size)
        row(
            f"Decoding, {name}",
            "Python",
            frames,
            lambda _: sum(1 for _ in open_source(large)),
            (1,),
        )
        row(f"Video to events, {name}", "command", frames, lambda _: command("run", large), (1,))


def interactions(folder: Path, scene: list[Frame], data: Path) -> None:
    from mmhri.apis import InteractionInferencer, InteractorPoseInferencer

    pictures, truth = [frame.color for frame in scene], read_hico(data / "hico_det").table
    command("hoi", folder / "one.jpg")  # exports, if this is the first use
    row(
        "Interactions",
        "command",
        "2 images",
        lambda n: command("hoi", *[folder / "one.jpg"] * 2 * n),
    )
    pose, hoi = InteractorPoseInferencer(), InteractionInferencer()
    row("Pose", "Inferencer", "2 images", lambda n: pose(pictures[: 2 * n]))
    row("Interactions", "Inferencer", "1 image", lambda n: hoi(pictures[:n]))
    for n in (1, 10):
        with json_lines(folder / f"{n}.jsonl") as write:
            for name, rows in zip(truth.files, truth.by_picture()):
                write(
                    hoi_record(
                        name, 0, truth.interactions(np.resize(rows, 10 * n if len(rows) else 0))
                    )
                )
    amount = "9,658 images, 10 triplets each"
    row(
        "HICO-DET score",
        "command",
        amount,
        lambda n: command("evaluate", "hico-det", data / "hico_det", folder / f"{n}.jsonl"),
    )


def training(folder: Path) -> None:
    from mmengine import init_default_scope

    from mmhri.apis import load_config
    from mmhri.apis.runs import build_runner

    init_default_scope("mmhri")
    for name in ("aganet/aganet_causal_1xb32-30e_msrc12", "aganet/aganet_1xb256-60e_msrc12"):
        cfg = load_config(f"mmhri::{name}.py", dict(work_dir=str(folder), log_level="ERROR"))
        runner = build_runner(cfg)
        batches, optimizer = (
            iter(runner.train_dataloader),
            runner.build_optim_wrapper(cfg.optim_wrapper),
        )
        batch, model, title = next(batches), runner.model, Path(name).name
        model.train_step(batch, optimizer)
        row(f"Loading, {title}", "runner", "3 batches", lambda n: list(islice(batches, 3 * n)))
        row(
            f"Training, {title}",
            "runner",
            "3 steps",
            lambda n: [model.train_step(batch, optimizer) for _ in range(3 * n)],
        )
    export = (
        ROOT / "tools/deploy.py",
        ROOT / "deploy/papnet_onnxruntime.py",
        "mmhri::papnet/papnet_mobile_1xb64-32e.py",
    )
    files = (
        ROOT / "mmhri/weights/pose_default.mmhri",
        folder / "one.jpg",
        "--out",
        folder / "pose.mmhri",
    )
    row("Export, PAPNet", "command", "", lambda _: command(*export, *files), (1,))


def soak(scene: list[Frame], count: int) -> None:
    """One frame in 200 is a picture and the rest are skeletons, or it would take an hour."""
    pipeline, xyz = Pipeline(), DemoScene().interactor + (0, 0.3, 2.5)
    skeletons = np.concatenate([xyz, np.ones_like(xyz[..., :1])], -1)
    pictures, others = cycle(scene + scene[::-1]), Pipeline()
    for part in range(5):
        start = time.perf_counter()
        for index in range(part * count // 5, (part + 1) * count // 5):
            pipeline.update(SkeletonFrame(skeletons[index % len(skeletons)], index / 30))
            if index % 200 == 0:
                others.update(Frame(next(pictures).color, index / 6000))
        each, peak = (
            (time.perf_counter() - start) * 5e3 / count,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        )
        print(
            json.dumps(dict(frames=index + 1, ms_a_frame=round(each, 3), peak_mb=peak >> 10)),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--soak", type=int, metavar="FRAMES", help="only watch memory and latency")
    args = parser.parse_args()
    os.environ["MMHRI_DATA"] = str(args.data)
    scene = list(islice(DemoScene().frames(), 30))
    if args.soak:
        return soak(scene, args.soak)
    print("| Feature | Interface | Input | Seconds | At ten times |\n|---|---|---|---|---|")
    with TemporaryDirectory() as name:
        live_path(Path(name), scene)
        interactions(Path(name), scene, args.data)
        training(Path(name))


if __name__ == "__main__":
    main()
