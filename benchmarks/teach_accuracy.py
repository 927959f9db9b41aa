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
from commands import play, report_everyday

from mmhri.runtime import Pipeline, open_source

NEGATIVES = ("static", "random")
# The default model was not trained to name these. It met them as motion that is no command.
UNNAMED = ("back", "continue", "no", "shrug", "slowdown", "turnback")


def verdicts(model: Path, folder: Path) -> dict[Path, bool]:
    """A clip is right when its first event has its label, or when it has neither."""
    pipeline, right = Pipeline(model), {}
    for video in sorted(folder.glob("*/*.mp4")):
        pipeline.reset(live=False)
        results = [pipeline.update(frame) for frame in open_source(video)]
        labels = [event.label for result in results for event in result.events]
        right[video] = labels[:1] == ([] if video.parent.name in NEGATIVES else [video.parent.name])
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iri", type=Path, help="the folder with train/ and val/")
    parser.add_argument("--clips", type=int, help="of each gesture, drawn at random (default: all)")
    parser.add_argument("--everyday", type=Path, help="a folder named none, for false events")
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
        right = verdicts(model, args.iri / "val")
        unnamed = [ok for video, ok in right.items() if video.parent.name in UNNAMED]
        print(f"Clip accuracy on val: {100 * np.mean(list(right.values())):.1f}%")
        print(f"On {', '.join(UNNAMED)} alone: {100 * np.mean(unnamed):.1f}%")
        if args.everyday:
            report_everyday(play(Pipeline(model), sorted(args.everyday.glob("*.mp4"))))


if __name__ == "__main__":
    main()
