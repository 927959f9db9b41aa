"""Teach the IRI gestures from some clips of each, and score the model on other people's clips."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mmhri.runtime import Pipeline, open_source
from mmhri.teaching.extraction import extracted

NEGATIVES = ("static", "random")


def clip_accuracy(model: Path, folder: Path) -> float:
    """A clip is right when its first event has its label, or when it has neither."""
    pipeline, videos, right = Pipeline(model), sorted(folder.glob("*/*.mp4")), []
    for video, skeletons in zip(videos, extracted(videos)):
        pipeline.reset()
        labels = [
            e.label for frame in open_source(skeletons) for e in pipeline.update(frame).events
        ]
        right.append(labels[:1] == ([] if video.parent.name in NEGATIVES else [video.parent.name]))
    return 100 * float(np.mean(right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iri", type=Path, help="the folder with train/ and val/")
    parser.add_argument("--clips", type=int, help="of each gesture, drawn at random (default: all)")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as name:
        data, model = Path(name, "data"), Path(name, "model.mmhri")
        os.environ["MMHRI_CACHE"] = str(Path(name, "cache"))  # so that the time includes decoding
        for folder in sorted((args.iri / "train").iterdir()):
            (data / folder.name).mkdir(parents=True)
            for clip in rng.permutation(sorted(folder.iterdir()))[: args.clips]:
                (data / folder.name / clip.name).symlink_to(clip.resolve())
        negatives, start = [f"--negative={label}" for label in NEGATIVES], time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "mmhri", "teach", data, "--out", model, *negatives], check=True
        )
        print(f"Teaching took {time.perf_counter() - start:.0f} s")
        print(f"Clip accuracy on val: {clip_accuracy(model, args.iri / 'val'):.1f}%")


if __name__ == "__main__":
    main()
