"""Measure a pose bundle's hand stage on photographs and video, through the pipeline."""

from __future__ import annotations

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mmhri.datasets.hand_labels import CLIP_SHAPES, HAGRID_SHAPES
from mmhri.runtime import Hand, Pipeline, open_source
from mmhri.runtime.engines.bundle import Bundle
from mmhri.runtime.people.crops import Square
from mmhri.runtime.people.hands import SHAPES, HandReader

HELD_FRAMES = 3  # a clip shows a shape if this many of its frames are given it
DISTANCES = ("1m", "4m", "6m")


def hands_in(pipeline: Pipeline, source: Path) -> list[list[Hand]]:
    """Give the hands that are seen in each frame."""
    pipeline.reset(live=False)
    poses = [pipeline.update(frame).pose for frame in open_source(source)]
    return [list(filter(None, pose.hands.values())) if pose else [] for pose in poses]


def photographs(pipeline: Pipeline, folder: Path) -> None:
    """Of the hands that are given a shape, the one with the higher score must be right."""
    outcomes: dict[bool, list[bool]] = {True: [], False: []}
    for path in tqdm(sorted(folder.glob("*/*.jpg")), "Photographs"):
        named = [hand for hand in hands_in(pipeline, path)[0] if hand.shape]
        answer = max(named, key=lambda hand: hand.score).shape if named else None
        truth = HAGRID_SHAPES.get(path.parent.name)
        outcomes[truth is not None].append(answer == truth)
        if answer != truth:
            tqdm.write(f"  {path.relative_to(folder)}: {answer}")
    for has_name, title in ((True, "Shapes named rightly"), (False, "Other shapes given no name")):
        right = outcomes[has_name]
        print(f"{title}: {sum(right)} of {len(right)}, {np.mean(right):.1%}")


def commands(pipeline: Pipeline, folder: Path) -> None:
    """Count, at each distance, the clips that show the shapes on which commands depend."""
    for label in CLIP_SHAPES:
        for distance in DISTANCES:
            clips = sorted(folder.glob(f"{label}/*_{distance}_*.mp4"))
            shown: Counter = Counter()
            for clip in clips:
                frames = hands_in(pipeline, clip)
                counts = Counter(shape for hands in frames for shape in {h.shape for h in hands})
                shown.update(shape for shape in SHAPES if counts[shape] >= HELD_FRAMES)
            print(f"{label} at {distance}: of {len(clips)} clips, {dict(shown) or 'no shape'}")


def everyday(pipeline: Pipeline, folder: Path) -> None:
    clips = tqdm(sorted(folder.glob("*.mp4")), "Everyday clips")
    frames = [hands for clip in clips for hands in hands_in(pipeline, clip)]
    shapes = Counter(hand.shape for hands in frames for hand in hands)
    seen = shapes.total()
    del shapes[None]
    print(f"Everyday: {seen} hands seen in {len(frames)} frames; named {dict(shapes)}")


def speed(model: str, repeats: int = 2000) -> None:
    color = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    for backend in ("auto", "onnxruntime"):
        reader = HandReader.from_bundle(Bundle.load(model, "pose"), backend)
        start = time.process_time()
        for _ in range(repeats):
            reader.look(color, Square(320, 240, 120))
        print(
            f"One hand, {backend}: {1000 * (time.process_time() - start) / repeats:.2f} ms of CPU"
        )


def main() -> None:
    parts = ("photographs", "commands", "everyday", "speed")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pose-model", default="default")
    parser.add_argument("--split", default="val", choices=("train", "val"))
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    args = parser.parse_args()
    pipeline = Pipeline(pose=args.pose_model)
    if "photographs" in args.parts:
        photographs(pipeline, args.data / "hagrid/photos" / args.split)
    if "commands" in args.parts:
        commands(pipeline, args.data / "iri_gesture" / args.split)
    if "everyday" in args.parts:
        everyday(pipeline, args.data / "everyday" / args.split / "none")
    if "speed" in args.parts:
        speed(args.pose_model)


if __name__ == "__main__":
    main()
