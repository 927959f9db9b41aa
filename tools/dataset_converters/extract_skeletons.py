"""Run the pose model over a tree of videos, and save each as a skeleton file in the same tree."""

import argparse
import sys
from pathlib import Path

from mmhri.cli.failures import guarded
from mmhri.runtime import InputError
from mmhri.runtime.files import existing
from mmhri.runtime.sources.skeleton_file import write_skeletons
from mmhri.teaching.extraction import extracted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder, searched for .mp4 files")
    parser.add_argument("out", type=Path)
    parser.add_argument("--pose-model", default="default")
    args = parser.parse_args()
    videos = sorted(existing(args.videos).rglob("*.mp4"))
    if not videos:
        raise InputError(f"{args.videos}: holds no .mp4 file")
    for video, track in zip(videos, extracted(videos, args.pose_model), strict=True):
        if isinstance(track, InputError):
            raise track
        write_skeletons(args.out / video.relative_to(args.videos).with_suffix(".npz"), *track)


if __name__ == "__main__":
    sys.exit(guarded(main))
