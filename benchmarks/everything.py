"""Time every feature through the interfaces that users call, on an input and on one ten times it.

The inputs are rendered or generated, apart from the data sets in DATA. Commands are timed whole,
start-up included, each in a process of its own.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from mmhri.annotations import read_hico
from mmhri.annotations.spans import write_spans
from mmhri.runtime import Frame, Pipeline, open_source
from mmhri.runtime.engines.bundle import SHIPPED
from mmhri.runtime.outputs.annotator import Annotator
from mmhri.runtime.outputs.json_lines import json_lines
from mmhri.runtime.outputs.records import hoi_record
from mmhri.runtime.outputs.video import video_file
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.synthetic.demo_scene import DemoScene
from mmhri.synthetic.motion import perform

ROOT = Path(__file__).parent.parent
FRAMES = 100
TRAINED = {
    "streaming AGANet": "aganet/aganet_causal_1xb32-30e_msrc12",
    "the paper's AGANet": "aganet/aganet_1xb256-60e_msrc12",
    "PAPNet's pose stage": "papnet/papnet_hourglass_pose_1xb32-4e",
    "the hand stage": "hands/handnet_mobile-80px_1xb128-4k",
    "SSRT on a cached trunk": "ssrt/ssrt_r50-frozen_1xb8-8e_vcoco-mini",
}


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
    return [replace(frame, time=index / 30) for index, frame in enumerate(frames)]


def film(path: Path, frames: list[Frame], size: tuple[int, int] = (640, 480)) -> Path:
    with video_file(path) as video:
        for frame in frames:
            sides = round((size[0] * 480 / size[1] - 640) / 2)
            wide = cv2.copyMakeBorder(frame.color, 0, 0, sides, sides, cv2.BORDER_REPLICATE)
            video.write(cv2.resize(wide, size), frame.time)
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
    row(
        "Recording",
        "command",
        frames,
        lambda n: command("record", videos[n], "--out", folder / f"r{n}"),
    )
    for name, size in (("1080p", (1920, 1080)), ("4K", (3840, 2160))):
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
    command("hoi", folder / "one.jpg")  # downloads, if this is the first use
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
            for name, rows in zip(truth.files, truth.by_picture(), strict=True):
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


def gestures(folder: Path) -> None:
    for n in (1, 10):
        for seed, label in enumerate(["raise_left", "circle_right"] * 3 * n):
            xyz = perform(np.random.default_rng(seed), [label])[0] + (0, 0.3, 2.5)
            skeletons = np.dstack([xyz, np.ones(xyz.shape[:2])])
            write_skeletons(folder / f"{n}/{label}/{seed}.npz", np.arange(len(xyz)) / 30, skeletons)
        spans = [(path.name, 0, 9, path.parent.name) for path in folder.glob(f"{n}/*/*.npz")]
        write_spans(folder / f"{n}.csv", spans)

    def run(n: int) -> None:
        command("run", *folder.glob(f"{n}/*/*.npz"), "--events", folder / f"{n}.events")

    def score(n: int) -> None:
        command("evaluate", "gestures", folder / f"{n}.csv", folder / f"{n}.events")

    def teach(n: int) -> None:
        command("teach", folder / str(n), "--out", folder / f"{n}.mmhri")

    for name, work in (("Skeletons to events", run), ("Gesture score", score), ("Teaching", teach)):
        row(name, "command", "6 clips", work)


def training(folder: Path) -> None:
    from mmhri.apis import load_config
    from mmhri.apis.runs import build_runner
    from mmhri.compat.logs import silenced

    for title, name in TRAINED.items():
        cfg = load_config(f"mmhri::{name}.py", dict(work_dir=str(folder)))
        with silenced():
            runner = build_runner(cfg)
            batches, model = iter(runner.train_dataloader), runner.model
            optimizer = runner.build_optim_wrapper(cfg.optim_wrapper)
            if hasattr(model, "fit_dataset"):
                model.fit_dataset(runner.train_dataloader.dataset)
        batch, amount = next(batches), f"1 batch of {cfg.train_dataloader.batch_size}"
        model.train_step(batch, optimizer)
        row(f"Loading, {title}", "runner", amount, lambda n: list(islice(batches, n)))
        row(
            f"Training, {title}",
            "runner",
            amount,
            lambda n: [model.train_step(batch, optimizer) for _ in range(n)],
        )


def export(folder: Path) -> None:
    configs = ROOT / "deploy/people_onnxruntime.py", "mmhri::people/people_mobile.py"
    files = SHIPPED / "pose_default.mmhri", folder / "one.jpg", "--out", folder / "pose.mmhri"
    deploy = ROOT / "tools/deploy.py"
    row("Export, the pose model", "command", "", lambda _: command(deploy, *configs, *files), (1,))
    os.environ["MMHRI_CACHE"] = str(folder / "empty")
    first_use = "hoi", "--export", folder / "hoi.mmhri"
    row("Export, interactions", "command", "", lambda _: command(*first_use), (1,))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    os.environ["MMHRI_DATA"] = str(args.data)
    scene = list(islice(DemoScene().frames(), 30))
    print("| Feature | Interface | Input | Seconds | At ten times |\n|---|---|---|---|---|")
    with TemporaryDirectory() as name:
        live_path(Path(name), scene)
        interactions(Path(name), scene, args.data)
        gestures(Path(name))
        training(Path(name))
        export(Path(name))


if __name__ == "__main__":
    main()
