"""Is a raised hand heard beside a larger back, in grey noise and in the dark, and only upright?

It plays IRI's ``attention`` clips through the whole pipeline, each altered in several ways.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mmhri.runtime import Pipeline, open_source

Change = Callable[[np.ndarray, int], np.ndarray]  # takes a picture and its number

BACK_VIEW = "everyday/train/none/exercises_38.mp4"
NOISE = 20  # the deviation, in levels of 255


def beside_a_back(data: Path, scale: float) -> Change:
    """Widen the picture by a man who exercises with his back turned, ``scale`` times its height."""
    backs = [frame.color for frame in open_source(data / BACK_VIEW)]

    def change(color: np.ndarray, index: int) -> np.ndarray:
        back = backs[index % len(backs)]
        factor = scale * len(color) / len(back)
        back = cv2.resize(back, None, fx=factor, fy=factor)
        top, middle = (len(back) - len(color)) // 2, back.shape[1] // 2
        return np.hstack([back[top : top + len(color), max(middle - 220, 0) : middle + 220], color])

    return change


def noisy_grey(color: np.ndarray, index: int) -> np.ndarray:
    grey = cv2.cvtColor(color, cv2.COLOR_BGR2GRAY)
    noisy = grey + np.random.default_rng(index).normal(0, NOISE, grey.shape)
    return cv2.cvtColor(noisy.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def labels_in(pipeline: Pipeline, clip: Path, change: Change) -> list[str]:
    pipeline.reset()
    frames = (replace(f, color=change(f.color, i)) for i, f in enumerate(open_source(clip)))
    return [event.label for frame in frames for event in pipeline.update(frame).events]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "val"], default="val")
    parser.add_argument("--pose-model", default="default")
    parser.add_argument("--gestures", default="default")
    parser.add_argument("--backend", default="auto")
    args = parser.parse_args()
    pipeline = Pipeline(args.gestures, args.pose_model, args.backend)
    changes: dict[str, Change] = {
        "As filmed": lambda color, _: color,
        "Beside a larger back": beside_a_back(args.data, scale=2.4),
        "In noisy grey": noisy_grey,
        "At a tenth of the light": lambda color, _: cv2.convertScaleAbs(color, alpha=0.1),
        "Sideways": lambda color, _: cv2.rotate(color, cv2.ROTATE_90_CLOCKWISE),
        "Upside down": lambda color, _: cv2.rotate(color, cv2.ROTATE_180),
    }
    clips = sorted((args.data / "iri_gesture" / args.split / "attention").glob("*.mp4"))
    for name, change in changes.items():
        heard = [labels_in(pipeline, clip, change) for clip in clips]
        once = sum(labels in (["raise_left"], ["raise_right"]) for labels in heard)
        events = sum(map(len, heard))
        print(f"{name}: one raise in {once} of {len(clips)} clips, and {events} events in all")
    pipeline.reset()
    results = map(pipeline.update, open_source(args.data / "realsense/two_people"))
    print("two_people fires", [event.label for result in results for event in result.events])


if __name__ == "__main__":
    main()
