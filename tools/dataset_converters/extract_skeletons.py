"""Run the pose model over a tree of videos, and save each as a skeleton file in the same tree."""

import argparse
import sys
from pathlib import Path

import numpy as np

from mmhri.cli.failures import guarded
from mmhri.runtime import InputError, open_source
from mmhri.runtime.bundle import Bundle
from mmhri.runtime.files import existing
from mmhri.runtime.papnet import PoseStages
from mmhri.runtime.pipeline import skeleton_of
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.runtime.tracking import Tracker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder, searched for .mp4 files")
    parser.add_argument("out", type=Path)
    parser.add_argument("--pose-model", default="default")
    args = parser.parse_args()
    videos = sorted(existing(args.videos).rglob("*.mp4"))
    if not videos:
        raise InputError(f"{args.videos}: holds no .mp4 file")
    stages = PoseStages.from_bundle(Bundle.load(args.pose_model, "pose"))
    for video in videos:
        tracker = Tracker(stages)
        rows = [(frame.time, skeleton_of(tracker.update(frame))) for frame in open_source(video)]
        target = args.out / video.relative_to(args.videos).with_suffix(".npz")
        write_skeletons(target, *map(np.array, zip(*rows)))


if __name__ == "__main__":
    sys.exit(guarded(main))
