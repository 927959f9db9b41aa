"""What interactions cost a robot: false reports on people with empty hands, and time."""

import argparse
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mmhri.runtime import Frame, Pipeline, open_source
from mmhri.runtime.files import pictures_in, read_image
from mmhri.runtime.interactions.detector import load_detector
from mmhri.runtime.interactions.interactor import interactors_view
from mmhri.runtime.interactions.watcher import STILL_GOING

EMPTY_SHAPES = ("palm", "fist", "like", "call", "ok")
IN_HAND = {"hold", "talk_on_phone"}
FRAME_RATE, LIVE_FRAMES, ROUNDS = 30, 240, 3


def photographs(data: Path, models: list[str], backend: str) -> None:
    """Count HaGRID's photographs in which anybody is said to hold something or to telephone."""
    paths = [p for shape in EMPTY_SHAPES for p in pictures_in(data / "hagrid/photos/val" / shape)]
    for model in models:
        detect, wrong, others = load_detector(model, backend), 0, Counter()
        for path in tqdm(paths, model):
            found = detect(read_image(path))
            wrong += any(each.verb in IN_HAND for each in found)
            others.update({f"{each.verb} {each.object_label}" for each in found})
        print(f"{model}: something held in {wrong} of {len(paths)}; all reports: {dict(others)}")


def clips(data: Path, models: list[str], backend: str) -> None:
    """Count the interactions that start in IRI's clips, where people stand and gesture."""
    paths = sorted(data.glob("iri_gesture/val/*/*.mp4"))
    for model in models:
        pipeline, starts = Pipeline(backend=backend, hoi=model), []
        for path in tqdm(paths, model):
            pipeline.reset(live=False)
            for frame in open_source(str(path)):
                for event in pipeline.update(frame).events:
                    if event.type == "interaction_start":
                        starts.append(f"{path.name}: {event.label} {event.object_label}")
        print(f"{model}: {len(starts)} starts in {len(paths)} clips", *starts, sep="\n  ")


def _frames(data: Path) -> list[np.ndarray]:
    path = sorted(data.glob("iri_gesture/val/greeting/*4m*.mp4"))[0]
    return [frame.color for frame in open_source(str(path))]


def looks(data: Path, models: list[str], backend: str) -> None:
    """Time one look on one thread, with the models taking turns."""
    frames = _frames(data)[:16]
    pose = Pipeline().update(Frame(frames[0], still=True)).pose
    view = interactors_view(pose.keypoints, frames[0].shape)
    detectors = {model: load_detector(model, backend, threads=1) for model in models}
    seconds: dict[str, list[float]] = {model: [] for model in models}
    for color in frames:
        for model, detector in detectors.items():
            start = time.process_time()
            detector.within(color, view, STILL_GOING)
            seconds[model].append(time.process_time() - start)
    for model, taken in seconds.items():
        print(f"{model} in {detectors[model].backend}: {1000 * np.median(taken[1:]):.0f} ms of CPU")


def pose_loop(data: Path, models: list[str], backend: str) -> None:
    """Time ``update`` on frames that come at a camera's pace, with and without interactions."""
    frames = _frames(data)
    pipelines = {model: Pipeline(backend=backend, hoi=model) for model in (None, *models)}
    seconds: dict[str | None, list[float]] = {model: [] for model in pipelines}
    for model, pipeline in tqdm(ROUNDS * list(pipelines.items()), "Playing"):
        pipeline.reset(live=True)
        began = time.perf_counter()
        for index, color in enumerate(islice(cycle(frames + frames[::-1]), LIVE_FRAMES)):
            time.sleep(max(began + index / FRAME_RATE - time.perf_counter(), 0))
            start = time.perf_counter()
            pipeline.update(Frame(color, index / FRAME_RATE))
            seconds[model].append(time.perf_counter() - start)
    for model, taken in seconds.items():
        median, tail = 1000 * np.percentile(taken, [50, 99])
        print(f"{model or 'no interactions'}: median {median:.1f} ms, 99th {tail:.1f} ms")


def command(data: Path, models: list[str], backend: str) -> None:
    """Time `mmhri hoi` from its start to its end on single photographs, after one warm-up."""
    paths = pictures_in(data / "coco/images")[:8]
    for model in models:
        seconds = []
        for path in paths:
            words = ["hoi", path, "--model", model, "--backend", backend]
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "mmhri", *words], check=True, capture_output=True)
            seconds.append(time.perf_counter() - start)
        print(f"{model}: median {np.median(seconds[1:]):.2f} s, most {max(seconds[1:]):.2f} s")


def main() -> None:
    measures = {each.__name__: each for each in (photographs, clips, looks, pose_loop, command)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("models", nargs="*", default=["default"], help="default, or bundles")
    parser.add_argument("--backend", default="auto")
    args = parser.parse_args()
    measures[args.measure](args.data, args.models, args.backend)


if __name__ == "__main__":
    main()
